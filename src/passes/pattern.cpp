#include "passes/pattern.h"

#include <algorithm>
#include <utility>

namespace rush::passes {

Node* Pattern::peek(ops::Binary::Kind kind, ValueId value, int readers) const {
  Node* node = peek<ops::Binary>(value, readers);
  return node != nullptr && node->as<ops::Binary>()->kind == kind ? node : nullptr;
}

Node* Pattern::peek(kernels::Function function, ValueId value) const {
  Node* node = peek<ops::Activate>(value);
  return node != nullptr && node->as<ops::Activate>()->activation.function == function ? node
                                                                                       : nullptr;
}

Node* Pattern::take(Node* node) {
  if (node != nullptr) nodes_.push_back(node);
  return node;
}

std::optional<float> Pattern::scalar(ValueId value) const {
  const Tensor* tensor = constant(value);
  if (tensor == nullptr || tensor->dtype != DType::kFloat32 || tensor->rank() != 0)
    return std::nullopt;
  return *tensor->data<float>();
}

void Pattern::fuse(std::unique_ptr<ops::Op> op, std::vector<ValueId> inputs,
                   std::string_view name) {
  Node& last = *nodes_[0];
  Node fused{.operation = std::move(op),
             .inputs = std::move(inputs),
             .outputs = last.outputs,
             .origin = last.origin};
  fused.origin.operation = name;
  last.outputs = {graph_.add_value(DType::kFloat32)};
  Block& block = fused.blocks.emplace_back(Block{.results = last.outputs});
  // They lie in one block, in an order in which they can run.
  std::ranges::sort(nodes_);
  for (Node* node : nodes_) block.nodes.push_back(std::exchange(*node, {}));
  last = std::move(fused);
}

}  // namespace rush::passes
