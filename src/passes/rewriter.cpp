#include "passes/rewriter.h"

#include <utility>

namespace rush::passes {

void Rewriter::sweep(const std::function<void(Node&)>& visit) {
  uses_ = graph_.count_uses();
  producers_.assign(uses_.size(), nullptr);
  for_each_block(graph_.body, [&](Block& block) {
    std::vector<ValueId> made;
    for (Node& node : block.nodes) {
      visit(node);
      for (const ValueId output : node.outputs) producers_[output] = &node;
      made.insert(made.end(), node.outputs.begin(), node.outputs.end());
    }
    for (const ValueId value : made) producers_[value] = nullptr;
    std::erase_if(block.nodes, [](const Node& node) { return node.operation == nullptr; });
  });
}

Node* Rewriter::producer(ValueId value) const {
  // Values added during the sweep are constants, or lie within a fused node.
  return value != kAbsent && value < std::ssize(producers_) ? producers_[value] : nullptr;
}

Node* Rewriter::sole_producer(ValueId value) const {
  Node* node = producer(value);
  return node != nullptr && uses_[value] == 1 ? node : nullptr;
}

void Rewriter::absorb(Node& producer, Node& consumer) {
  // Several nodes that stand for one of the file's keep its one name.
  if (producer.origin.name != consumer.origin.name) {
    producer.origin.operation += "+" + consumer.origin.operation;
  }
  producer.outputs = std::move(consumer.outputs);
  consumer = std::exchange(producer, {});
}

}  // namespace rush::passes
