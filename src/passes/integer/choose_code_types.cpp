#include <numeric>

#include "ops/movement.h"
#include "passes/integer/coded.h"

namespace rush::passes {
namespace {

// Values that must have one type, since nodes move elements between them.
class CodeFamilies {
 public:
  explicit CodeFamilies(size_t values) : parents_(values), fixed_(values, false) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void join(ValueId a, ValueId b) {
    a = root(a);
    b = root(b);
    fixed_[b] = fixed_[a] || fixed_[b];
    parents_[a] = b;
  }
  void fix(ValueId value) {
    if (value != kAbsent) fixed_[root(value)] = true;
  }
  bool is_fixed(ValueId value) { return fixed_[root(value)]; }

 private:
  ValueId root(ValueId value) {
    while (parents_[value] != value) value = parents_[value] = parents_[parents_[value]];
    return value;
  }

  std::vector<ValueId> parents_;
  std::vector<bool> fixed_;
};

void note_codes_of(const Graph& graph, const Node& node, CodeFamilies& families) {
  const bool converts = node.as<ops::Quantization>() != nullptr && constant_format(graph, node);
  const size_t moved = node.as<ops::Concat>() != nullptr ? node.inputs.size()
                       : only_moves_elements(node)       ? 1
                                                         : 0;
  const auto* op = node.as<ops::Op>();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (i < moved) {
      for (const ValueId output : node.outputs) families.join(node.inputs[i], output);
    } else if (!(converts && i == 0) && (op == nullptr || op->use_of(i) != ops::Use::kShapeOnly)) {
      families.fix(node.inputs[i]);
    }
  }
  if (converts || moved > 0) return;
  for (const ValueId output : node.outputs) families.fix(output);
}

}  // namespace

void choose_code_types(Graph& graph, DType native) {
  const auto count = static_cast<ValueId>(graph.values.size());
  CodeFamilies families(count);
  for (const ValueId input : graph.arguments) families.fix(input);
  for (ValueId value = 0; value < count; ++value) {
    if (graph.constant(value) != nullptr) families.fix(value);
  }
  for_each_block(graph.body, [&](const Block& block) {
    for (const ValueId value : block.arguments) families.fix(value);
    for (const ValueId value : block.results) families.fix(value);
    for (const Node& node : block.nodes) note_codes_of(graph, node, families);
  });
  const auto changes = [&](ValueId value) {
    const DType dtype = graph.values[value].dtype;
    return ops::is_byte_code(dtype) && dtype != native && !families.is_fixed(value);
  };
  for_each_block(graph.body, [&](Block& block) {
    for (Node& node : block.nodes) {
      auto* quantize = node.as<ops::Quantize>();
      if (node.as<ops::Quantization>() == nullptr ||
          !changes(quantize != nullptr ? node.outputs[0] : node.inputs[0])) {
        continue;
      }
      const int32_t zero =
          constant_format(graph, node)->zero + (native == DType::kInt8 ? -128 : 128);
      node.set_input(2, add_zero_point(graph, {.dtype = native, .zero = zero}));
      if (quantize != nullptr) quantize->target.dtype = native;
    }
  });
  for (ValueId value = 0; value < count; ++value) {
    if (changes(value)) graph.values[value].dtype = native;
  }
}

}  // namespace rush::passes
