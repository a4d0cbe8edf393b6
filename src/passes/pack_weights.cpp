#include <utility>

#include "base/memory.h"
#include "ops/packable.h"
#include "passes/passes.h"

namespace rush::passes {
namespace {

using ops::Packable;
using ops::PackedForm;

struct Layer {
  Node* node;
  // Null if the store has them. Otherwise they go to `offset`.
  std::shared_ptr<PackedForm> fresh;
  size_t offset;
};

size_t bytes_of(const PackedForm& packed) {
  return round_up(static_cast<int64_t>(packed.elements.bytes()), kCacheLine);
}

}  // namespace

// All go into one block, in the order of their use: it can lie on huge pages, which the layers on
// their own are mostly too small for.
size_t pack_weights(Graph& graph, ops::WeightStore& store) {
  const std::scoped_lock lock(store.mutex);
  std::vector<Layer> layers;
  ops::WeightStore coming;  // a loop that is unrolled uses its weights many times
  size_t bytes = 0;
  for_each_block(graph.body, [&](Block& block) {
    for (Node& node : block.nodes) {
      auto* op = node.as<Packable>();
      const Tensor* weights =
          op != nullptr ? graph.constant(node.input(Packable::kWeights)) : nullptr;
      if (weights == nullptr) continue;
      const std::shared_ptr<PackedForm> fresh =
          at_place(node.origin.describe(), [&] { return op->prepare_packing(*weights); });
      if (!fresh) continue;
      std::shared_ptr<const PackedForm> earlier = store.find(*weights, *fresh);
      if (!earlier) earlier = coming.find(*weights, *fresh);
      op->adopt(earlier ? earlier : fresh);
      if (earlier) {
        layers.push_back({&node, nullptr, 0});
        continue;
      }
      coming.add(*weights, fresh);
      layers.push_back({&node, fresh, std::exchange(bytes, bytes + bytes_of(*fresh))});
    }
  });
  const std::shared_ptr<std::byte> memory = allocate(bytes);
  std::vector<int> uses = graph.count_uses();
  for (const auto& [node, fresh, offset] : layers) {
    const ValueId value = node->input(Packable::kWeights);
    if (fresh) {
      fresh->elements.memory = {memory, memory.get() + offset};
      node->as<Packable>()->pack(*graph.constant(value), *fresh);
      store.add(*graph.constant(value), fresh);
    }
    node->set_input(Packable::kWeights, kAbsent);
    // At once, so that only one layer is ever held in both forms.
    if (--uses[value] == 0) graph.values[value].constant.reset();
  }
  store.forget_lost_sources();
  return bytes;
}

}  // namespace rush::passes
