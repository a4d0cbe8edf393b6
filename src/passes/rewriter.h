#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace rush::passes {

// One sweep over a graph, for rewrites that merge a node with those that feed it.
class Rewriter {
 public:
  explicit Rewriter(Graph& graph) : graph_(graph) {}

  // Visits each node of each block in order, and then drops the nodes that were absorbed.
  void sweep(const std::function<void(Node&)>& visit);

  Graph& graph() const { return graph_; }
  // The node of the same block that makes `value`, if there is one.
  Node* producer(ValueId value) const;
  // How often a value that has a producer was read when the sweep began.
  int uses(ValueId value) const { return uses_[value]; }
  // The same producer, but only if nothing else reads `value`, so that it is free to disappear.
  Node* sole_producer(ValueId value) const;
  template <class T>
  T* sole_producer_as(ValueId value) const {
    const Node* node = sole_producer(value);
    return node != nullptr ? node->as<T>() : nullptr;
  }
  // Puts a new node before the one that is being visited.
  void insert(Node node);
  // The same for one with a new output, which it returns.
  ValueId insert(std::unique_ptr<Operation> operation, std::vector<ValueId> inputs, DType dtype);
  // Moves `producer` to the place of `consumer`, whose outputs it takes over.
  static void absorb(Node& producer, Node& consumer);

 private:
  void merge_inserted(Block& block);

  Graph& graph_;
  std::vector<int> uses_;
  std::vector<Node*> producers_;
  const Node* visited_ = nullptr;
  std::deque<std::pair<const Node*, Node>> inserted_;  // each before which node
};

}  // namespace rush::passes
