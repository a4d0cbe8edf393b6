#include "ops/weighted.h"
#include "passes/passes.h"

namespace rush::passes {

size_t pack_weights(Graph& graph) {
  std::vector<int> uses = graph.count_uses();
  size_t bytes = 0;
  for_each_block(graph.body, [&](Block& block) {
    for (Node& node : block.nodes) {
      auto* op = node.as<ops::Weighted>();
      const ValueId value = op != nullptr ? node.input(ops::Weighted::kWeights) : kAbsent;
      const Tensor* weights = graph.constant(value);
      if (weights == nullptr) continue;
      at_place(node.origin.describe(), [&] {
        if (op->packable_channels(weights->shape) == 0) return;
        op->pack(*weights);
        bytes += op->packed_bytes();
        node.set_input(ops::Weighted::kWeights, kAbsent);
        // At once, so that only one layer is ever held in both forms.
        if (--uses[value] == 0) graph.values[value].constant.reset();
      });
    }
  });
  return bytes;
}

}  // namespace rush::passes
