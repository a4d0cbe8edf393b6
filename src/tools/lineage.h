#pragma once

#include <functional>
#include <vector>

#include "graph/graph.h"

namespace rush::tools {

// What each of a graph's values comes from, through branches and loops. It borrows from the graph.
class Lineage {
 public:
  explicit Lineage(const Graph& graph);

  // Null for an input, a constant or a block's argument.
  const Origin* origin(ValueId value) const { return origins_[value]; }
  // Calls `visit` once for each value that `start` is made from, and goes on to what that one is
  // made from where it returns true.
  void walk_back(ValueId start, const std::function<bool(ValueId)>& visit) const;

 private:
  void add(const Graph& graph, const Block& block, const std::vector<ValueId>& conditions);

  std::vector<const Origin*> origins_;
  std::vector<std::vector<ValueId>> sources_;
};

}  // namespace rush::tools
