#include "runtime/bindings.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "ops/scalar_math.h"
#include "ops/strided.h"

namespace rush {
namespace {

bool suits(const Port& port, DimSpan shape) {
  return !port.has_shape ||
         std::ranges::equal(port.shape, shape, [](int64_t wanted, int64_t given) {
           return wanted == Port::kFree || wanted == given;
         });
}

// Looks for the usual slips: a missing batch, and channels on the wrong side.
std::string shape_advice(const Port& port, const Dims& shape) {
  const size_t rank = port.shape.size();
  Dims batched = shape;
  const bool lacks_batch = shape.size() + 1 == rank;
  if (lacks_batch) batched.insert(batched.begin(), 1);
  const std::string first = lacks_batch ? "add a batch axis in front, then " : "";
  if (lacks_batch && suits(port, batched))
    return "The batch axis seems to be missing: add one of size 1 in front.";
  if (rank == 4 && batched.size() == 4) {
    if (suits(port, permuted(batched, {{0, 3, 1, 2}}))) {
      return fmt::format("The channels seem to be last: {}transpose to (0,3,1,2).", first);
    }
    if (suits(port, permuted(batched, {{0, 2, 3, 1}}))) {
      return fmt::format("The model takes the channels last: {}transpose to (0,2,3,1).", first);
    }
  }
  if (shape.size() != rank) return fmt::format("Give it {} dimensions.", rank);
  return "Give an input of that shape, or export the model again with that axis dynamic.";
}

template <class Number>
ValuePtr scalar_tensor(const Port& port, Number number) {
  if (value_bits(port.dtype) < 8 || port.dtype == DType::kString ||
      (is_floating(port.dtype) && value_bits(port.dtype) < 32)) {
    fail(ErrorKind::kBadInput,
         "input {0} is a number, but the model takes {1}. Give an array of {1}.", quote(port.name),
         dtype_name(port.dtype));
  }
  Tensor tensor = Tensor::empty(port.dtype, Dims(port.shape.size(), 1));
  visit_dtype(port.dtype, [&]<class T>(T) {
    const T converted =
        port.dtype == DType::kBool ? static_cast<T>(number != 0) : ops::scalar::convert<T>(number);
    if (std::is_integral_v<T> && static_cast<double>(converted) != static_cast<double>(number)) {
      fail(ErrorKind::kBadInput, "input {} is {}, which cannot hold {}. Give a value of that type.",
           quote(port.name), dtype_name(port.dtype), number);
    }
    *tensor.data<T>() = converted;
  });
  return make_value(std::move(tensor));
}

// The items' shapes are not held to the declared one, which files often state for the first alone.
ValuePtr checked_sequence(const Port& port, const Value& value) {
  const auto* list = value.as<List>();
  const auto* tuple = value.as<Tuple>();
  if (list == nullptr && tuple == nullptr) {
    fail(ErrorKind::kBadInput,
         "input {} is {}, but the model takes a sequence. Give a list of arrays of {}.",
         quote(port.name), value.kind_name(), dtype_name(port.dtype));
  }
  const Port item_port{.name = port.name, .dtype = port.dtype};
  List checked;
  for (const ValuePtr& item : list != nullptr ? list->items : tuple->items)
    checked.items.push_back(checked_input(item_port, item));
  return make_value(std::move(checked));
}

struct Extent {
  uintptr_t begin;
  uintptr_t end;
};

Extent extent_of(const Tensor& tensor) {
  const size_t size = dtype_size(tensor.dtype);
  const auto start = reinterpret_cast<uintptr_t>(tensor.data());
  Extent extent{start, start + size};
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t reach = (tensor.shape[axis] - 1) * tensor.strides[axis];
    (reach < 0 ? extent.begin : extent.end) += static_cast<uintptr_t>(reach) * size;
  }
  return extent;
}

}  // namespace

ValuePtr checked_input(const Port& port, ValuePtr value) {
  if (port.dtype == DType::kUnknown) return value;
  if (port.optional && value->as<std::monostate>() != nullptr) return value;
  if (port.sequence) return checked_sequence(port, *value);
  if (const auto* flag = value->as<bool>())
    return checked_input(port, scalar_tensor(port, int{*flag}));
  if (const auto* whole = value->as<int64_t>())
    return checked_input(port, scalar_tensor(port, *whole));
  if (const auto* real = value->as<double>())
    return checked_input(port, scalar_tensor(port, *real));
  if (const auto* text = value->as<std::string>();
      text != nullptr && port.dtype == DType::kString) {
    const std::string_view element[] = {*text};
    return checked_input(port, make_value(Tensor::of(element, Dims(port.shape.size(), 1))));
  }
  const auto* tensor = value->as<Tensor>();
  if (tensor == nullptr) {
    fail(ErrorKind::kBadInput, "input {} is {}, but the model takes a tensor. Give an array of {}.",
         quote(port.name), value->kind_name(), dtype_name(port.dtype));
  }
  if (tensor->dtype != port.dtype) {
    const bool pixels = tensor->dtype == DType::kUint8 && is_floating(port.dtype);
    fail(ErrorKind::kBadInput, "input {0} is {1}, but the model takes {2}.\nConvert it to {2}{3}.",
         quote(port.name), dtype_name(tensor->dtype), dtype_name(port.dtype),
         pixels ? ", and scale it as in training (usually by 1/255)" : "");
  }
  if (!suits(port, tensor->shape)) {
    fail(ErrorKind::kBadInput, "input {} has shape {}, but the model takes {}.\n{}",
         quote(port.name), to_string(tensor->shape), port.shape_text(),
         shape_advice(port, tensor->shape));
  }
  return value;
}

ValuePtr unbound_input(const Port& port) {
  return port.optional && !port.has_default ? make_value(std::monostate{}) : nullptr;
}

void check_output(const Port& port, const Value& value) {
  if (!port.type.empty() || port.sequence || port.optional || port.dtype == DType::kString) {
    fail(ErrorKind::kBadInput,
         "output {} is {}, which cannot be bound. Read it after the run instead.", quote(port.name),
         port.type.empty() ? ValueType{port.dtype, port.sequence, port.optional}.describe()
                           : port.type);
  }
  const auto* tensor = value.as<Tensor>();
  if (port.dtype == DType::kUnknown && tensor == nullptr) {
    fail(ErrorKind::kBadInput, "output {} is bound to {}. Bind a tensor.", quote(port.name),
         value.kind_name());
  }
  if (port.dtype != DType::kUnknown && (tensor == nullptr || tensor->dtype != port.dtype)) {
    fail(ErrorKind::kBadInput,
         "output {0} is bound to {1}, but the model gives {2}. Bind a tensor of {2}.",
         quote(port.name), tensor != nullptr ? dtype_name(tensor->dtype) : value.kind_name(),
         dtype_name(port.dtype));
  }
  if (!ops::elements_are_distinct(tensor->shape, tensor->strides)) {
    fail(ErrorKind::kBadInput,
         "output {} is bound to a tensor whose strides {} make elements share memory. Bind a dense "
         "one.",
         quote(port.name), to_string(tensor->strides));
  }
}

void check_feedback(const Port& output, const Port& input) {
  if (output.dtype == input.dtype && output.sequence == input.sequence) return;
  fail(ErrorKind::kBadInput,
       "output {} is {}, but input {} is {}. Feed it to an input of its type.", quote(output.name),
       ValueType{output.dtype, output.sequence}.describe(), quote(input.name),
       ValueType{input.dtype, input.sequence}.describe());
}

bool may_overlap(const Tensor& a, const Value& b) {
  const auto overlaps = [&](const ValuePtr& item) { return may_overlap(a, *item); };
  if (const auto* list = b.as<List>()) return std::ranges::any_of(list->items, overlaps);
  if (const auto* tuple = b.as<Tuple>()) return std::ranges::any_of(tuple->items, overlaps);
  if (const auto* dict = b.as<Dict>()) return std::ranges::any_of(dict->items, overlaps);
  const auto* other = b.as<Tensor>();
  if (other == nullptr || a.count() == 0 || other->count() == 0) return false;
  const Extent first = extent_of(a);
  const Extent second = extent_of(*other);
  return first.begin < second.end && second.begin < first.end;
}

}  // namespace rush
