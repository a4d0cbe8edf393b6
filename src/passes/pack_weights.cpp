#include "base/memory.h"
#include "ops/weighted.h"
#include "passes/passes.h"

namespace rush::passes {

// All go into one block, in the order of their use: it can lie on huge pages, which the layers on
// their own are mostly too small for.
size_t pack_weights(Graph& graph) {
  using ops::Weighted;
  struct Layer {
    Node* node;
    size_t offset;
  };
  std::vector<Layer> layers;
  size_t bytes = 0;
  for_each_block(graph.body, [&](Block& block) {
    for (Node& node : block.nodes) {
      const auto* op = node.as<Weighted>();
      const Tensor* weights =
          op != nullptr ? graph.constant(node.input(Weighted::kWeights)) : nullptr;
      if (weights == nullptr) continue;
      if (at_place(node.origin.describe(), [&] { return op->packable_channels(weights->shape); }) ==
          0)
        continue;
      layers.push_back({&node, bytes});
      bytes += round_up(op->packed_size(weights->shape) * int64_t{sizeof(float)}, kCacheLine);
    }
  });
  const std::shared_ptr<std::byte> memory = allocate(bytes);
  std::vector<int> uses = graph.count_uses();
  for (const auto& [node, offset] : layers) {
    const ValueId value = node->input(Weighted::kWeights);
    node->as<Weighted>()->pack(*graph.constant(value), {memory, memory.get() + offset});
    node->set_input(Weighted::kWeights, kAbsent);
    // At once, so that only one layer is ever held in both forms.
    if (--uses[value] == 0) graph.values[value].constant.reset();
  }
  return bytes;
}

}  // namespace rush::passes
