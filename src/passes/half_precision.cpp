#include <algorithm>
#include <cmath>

#include "kernels/half_conv.h"
#include "ops/weighted.h"
#include "passes/passes.h"

namespace rush::passes {
namespace {

// Null unless the node can multiply in float16.
const kernels::Filter* half_filter(const Node& node) {
  const auto* op = node.as<ops::Weighted>();
  const bool applies =
      op != nullptr && op->packed && kernels::HalfConv::applies(op->packed->recipe.filter);
  return applies ? &op->packed->recipe.filter : nullptr;
}

// A dense 3x3 filter may well be faster by Winograd's method, which takes floats.
bool can_read_halves(const Node& node) {
  const kernels::Filter* filter = half_filter(node);
  return filter != nullptr && (filter->taps != 9 || filter->groups > 1);
}

bool can_write_halves(const Node& node) {
  using kernels::Function;
  const kernels::Filter* filter = half_filter(node);
  if (filter == nullptr) return false;
  const auto& op = *node.as<ops::Weighted>();
  const auto& [clamp, second, last] = op.epilogue;
  const bool whole_vectors = filter->form() == kernels::Filter::Form::kDepthwise ||
                             filter->outputs % kernels::kHalfLanes == 0;
  return whole_vectors && node.input(op.residual_input()) == kAbsent &&
         clamp.function == Function::kClamp &&
         kernels::HalfConv::suits(std::max(std::abs(clamp.alpha), std::abs(clamp.beta))) &&
         (last.function == Function::kIdentity || last.function == Function::kRoundToHalf);
}

}  // namespace

void multiply_in_halves(Graph& graph) {
  for_each_block(graph.body, [&](Block& block) {
    for (const Node& node : block.nodes) {
      if (auto* op = node.as<ops::Weighted>()) op->half_precision = true;
    }
  });
}

void store_clamped_results_as_halves(Graph& graph) {
  std::vector<int> other_uses = graph.count_uses();
  for_each_block(graph.body, [&](const Block& block) {
    for (const Node& node : block.nodes) {
      if (can_read_halves(node)) --other_uses[node.inputs[0]];
    }
  });
  for_each_block(graph.body, [&](Block& block) {
    for (const Node& node : block.nodes) {
      if (!can_write_halves(node) || other_uses[node.outputs[0]] > 0) continue;
      auto& op = *node.as<ops::Weighted>();
      op.writes_halves = true;
      op.epilogue.last = {};
      // It is no longer the file's value, of the file's type.
      graph.values[node.outputs[0]] = {{DType::kFloat16}};
    }
  });
}

}  // namespace rush::passes
