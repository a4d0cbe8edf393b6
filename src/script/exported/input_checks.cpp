#include "script/exported/input_checks.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "formats/torch/aten/call.h"
#include "runtime/bindings.h"

namespace rush::script::exported {
namespace {

using torch::SymInt;
using torch::exported::Condition;
using torch::exported::show_scalar;
using torch::exported::SizeRule;

bool is_same_constant(const IValue& a, const IValue& b) {
  if (!a.is_number() || !b.is_number()) {
    if (a.is<std::string>() && b.is<std::string>()) return a.to_text() == b.to_text();
    return a.is_none() && b.is_none();
  }
  if (!a.is<double>() && !b.is<double>()) return a.to_sym() == b.to_sym();
  const auto real = [](const IValue& number) {
    return number.is<double>() ? number.to_double() : static_cast<double>(number.to_int());
  };
  return real(a) == real(b) || (std::isnan(real(a)) && std::isnan(real(b)));
}

void check_constant(const Input& input, const IValue& value) {
  if (is_same_constant(input.constant, value)) return;
  fail(ErrorKind::kBadInput,
       "input {} is {}, but the model was exported for {} alone.\nLeave it out, or export the "
       "model again with that value.",
       quote(input.port.name), show_scalar(value), show_scalar(input.constant));
}

// A size, or an int that the model takes.
struct GivenSize {
  const Input* input;
  size_t axis;
  SymInt number;

  std::string describe() const {
    const std::string name = quote(input->port.name);
    if (input->kind == Input::Kind::kInt) return fmt::format("input {} is {}", name, number.hint());
    return fmt::format("input {} has size {} on axis {}", name, number.hint(), axis);
  }
};

class SizeChecker {
 public:
  explicit SizeChecker(torch::Recorder& recorder) : recorder_(recorder) {}

  void check_tensor(const Input& input, const torch::TensorRef& tensor) {
    const Port& port = input.port;
    checked_input(port, make_value(Tensor{{tensor->dtype(), tensor->shape_hint()}}));
    for (size_t axis = 0; axis < port.shape.size(); ++axis) {
      const SymInt size = recorder_.sym_size(tensor, static_cast<int64_t>(axis));
      if (port.shape[axis] == Port::kFree) {
        check({&input, axis, size});
      } else {
        size.get();  // It is right in this call, and must stay the same.
      }
    }
  }

  void check(const GivenSize& size) {
    const SizeRule& rule = size.input->sizes[size.axis];
    if (rule.symbol.empty()) return;
    check_range(size, rule);
    if (const auto known = symbols_.find(rule.symbol); known != symbols_.end())
      return check_agreement(size, rule, known->second);
    SymInt value = rule.offset == 0 ? size.number : size.number - rule.offset;
    if (rule.scale != 1) {
      if (modulo(value, rule.scale) != 0) {
        fail(ErrorKind::kBadInput, "{}, but the model takes {} for a whole number {}.",
             size.describe(), rule.name(), printable(rule.symbol));
      }
      value = floor_divide(value, rule.scale);
    }
    symbols_.emplace(rule.symbol, Symbol{value, size});
  }

 private:
  struct Symbol {
    SymInt value;
    GivenSize source;
  };

  static void check_range(const GivenSize& size, const SizeRule& rule) {
    const auto refuse = [&](std::string_view relation, int64_t bound) {
      fail(ErrorKind::kBadInput,
           "{}, but the model takes {} {}.\nStay within that, or export the model again with a "
           "wider range.",
           size.describe(), relation, bound);
    };
    if (rule.least && size.number < *rule.least) refuse("at least", *rule.least);
    if (rule.most && size.number > *rule.most) refuse("at most", *rule.most);
  }

  static void check_agreement(const GivenSize& size, const SizeRule& rule, const Symbol& symbol) {
    const SymInt wanted = symbol.value * rule.scale + rule.offset;
    if (size.number == wanted) return;
    const GivenSize& source = symbol.source;
    fail(ErrorKind::kBadInput,
         "{}, but the model takes {}, since {}.\nIt was exported with these as {} and {}.",
         size.describe(), wanted.hint(), source.describe(), rule.name(),
         source.input->sizes[source.axis].name());
  }

  torch::Recorder& recorder_;
  std::map<std::string_view, Symbol> symbols_;
};

void check_input(const Input& input, const IValue& value, SizeChecker& sizes) {
  if (input.kind == Input::Kind::kConstant) return check_constant(input, value);
  if (input.kind == Input::Kind::kInt && value.is<SymInt>())
    return sizes.check({&input, 0, value.to_sym()});
  if (input.kind == Input::Kind::kTensor && value.is<torch::TensorRef>())
    return sizes.check_tensor(input, value.to_tensor());
  fail(ErrorKind::kBadInput, "input {} is of type {}, but the model takes {}.",
       quote(input.port.name), value.type_name(),
       input.kind == Input::Kind::kInt
           ? "an int"
           : fmt::format("a tensor. Give an array of {}", dtype_name(input.port.dtype)));
}

// NumPy's numbers arrive as tensors without axes.
IValue unwrap_number(torch::Recorder& recorder, const Input& input, const IValue& value) {
  const auto* tensor = value.as<torch::TensorRef>();
  const bool wants_number = input.kind == Input::Kind::kInt || input.constant.is_number();
  if (!wants_number || tensor == nullptr || (*tensor)->rank() > 0) return value;
  return invoke(recorder, "aten::item", {value});
}

// `"x" [3,4], "n" 5`
std::string list_dynamic_inputs(const Program& program, const std::vector<IValue>& values) {
  std::string text;
  for (size_t i = 0; i < values.size(); ++i) {
    const Input& input = program.inputs[i];
    const IValue& value = values[i];
    const bool is_int = input.kind == Input::Kind::kInt;
    if (!is_int && std::ranges::count(input.port.shape, Port::kFree) == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", quote(input.port.name),
                        is_int ? show_scalar(value) : to_string(value.to_tensor()->shape_hint()));
  }
  return text;
}

}  // namespace

std::vector<IValue> check_inputs(torch::Recorder& recorder, const Program& program,
                                 const GivenInputs& given) {
  SizeChecker sizes(recorder);
  std::vector<IValue> values;
  for (const Input& input : program.inputs) {
    const std::optional<IValue>& passed = given[values.size()];
    const bool constant = input.kind == Input::Kind::kConstant;
    if (!passed && !constant)
      fail(ErrorKind::kBadInput, "input {} is missing.", quote(input.port.name));
    const IValue value = passed ? unwrap_number(recorder, input, *passed) : input.constant;
    check_input(input, value, sizes);
    values.push_back(constant ? input.constant : value);
  }
  return values;
}

void check_conditions(Evaluator& evaluator, const Program& program,
                      const std::vector<IValue>& values) {
  for (const Condition& condition : program.conditions) {
    if (evaluator.run(condition.block)[0].to_bool()) continue;
    fail(ErrorKind::kBadInput,
         "the model was exported for inputs with {}, but is given {}.\nIts code took one path at "
         "those sizes, and no other was saved. Give such inputs, or export it again with an "
         "example like these.",
         condition.text, list_dynamic_inputs(program, values));
  }
}

}  // namespace rush::script::exported
