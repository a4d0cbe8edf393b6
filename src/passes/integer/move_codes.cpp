#include <memory>
#include <utility>

#include "ops/movement.h"
#include "ops/pool.h"
#include "passes/integer/coded.h"

namespace rush::passes {
namespace {

bool pads_with_zeros(const Graph& graph, const Node& node) {
  const auto* pad = node.as<ops::Pad>();
  if (pad == nullptr || pad->border != kernels::Border::kZero) return false;
  const Tensor* fill = graph.constant(node.input(ops::Pad::kFill));
  return node.input(ops::Pad::kFill) == kAbsent ||
         (fill != nullptr && fill->count() == 1 && fill->to_doubles()[0] == 0);
}

}  // namespace

void move_codes(Graph& graph) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    const bool pads = pads_with_zeros(graph, node);
    if (!pads && !only_moves_elements(node)) return;
    const std::optional<Coded> coded = find_coded(rewriter, node.inputs[0]);
    // Weights are for other passes.
    if (!coded || !coded->has_one_scale || graph.constant(coded->codes) != nullptr) return;
    if ((pads || node.as<ops::Pool>() != nullptr) && !coded->format) return;
    node.inputs[0] = coded->codes;
    if (pads) node.set_input(ops::Pad::kFill, add_zero_point(graph, *coded->format));
    const std::vector<ValueId> reals = std::exchange(node.outputs, {});
    std::vector<ValueId> moved(reals.size());
    for (ValueId& codes : moved) codes = graph.add_value(coded->dtype);
    rewriter.insert(
        {.operation = std::move(node.operation), .inputs = node.inputs, .outputs = moved});
    for (size_t i = 0; i < reals.size(); ++i) {
      rewriter.insert({.operation = std::make_unique<ops::Dequantize>(ops::kWholeTensor),
                       .inputs = {moved[i], coded->scale, coded->zero},
                       .outputs = {reals[i]}});
    }
  });
}

}  // namespace rush::passes
