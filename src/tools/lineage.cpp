#include "tools/lineage.h"

#include <unordered_set>

namespace rush::tools {

Lineage::Lineage(const Graph& graph)
    : origins_(graph.values.size()), sources_(graph.values.size()) {
  add(graph, graph.body, {});
}

// `conditions` decide whether, and how often, the block runs.
void Lineage::add(const Graph& graph, const Block& block, const std::vector<ValueId>& conditions) {
  for (const Node& node : block.nodes) {
    std::vector<ValueId> sources = node.inputs;
    std::erase(sources, kAbsent);
    sources.insert(sources.end(), conditions.begin(), conditions.end());
    for (const Block& inner : node.blocks)
      sources.insert(sources.end(), inner.results.begin(), inner.results.end());
    for (const Block& inner : node.blocks) {
      for (const ValueId argument : inner.arguments) sources_[argument] = sources;
      std::vector<ValueId> deciding = sources;
      std::erase_if(deciding, [&](ValueId v) { return is_floating(graph.values[v].dtype); });
      add(graph, inner, deciding);
    }
    for (const ValueId output : node.outputs) {
      if (output == kAbsent) continue;
      origins_[output] = &node.origin;
      sources_[output] = sources;
    }
  }
}

void Lineage::walk_back(ValueId start, const std::function<bool(ValueId)>& visit) const {
  std::unordered_set<ValueId> seen;
  std::vector<ValueId> open = {start};
  while (!open.empty()) {
    const ValueId value = open.back();
    open.pop_back();
    for (const ValueId source : sources_[value]) {
      if (seen.insert(source).second && visit(source)) open.push_back(source);
    }
  }
}

}  // namespace rush::tools
