#include <numeric>

#include "ops/elementwise.h"
#include "ops/views.h"
#include "passes/passes.h"

namespace rush::passes {

void remove_identities(Graph& graph) {
  std::vector<ValueId> source(graph.values.size());
  std::iota(source.begin(), source.end(), 0);
  for_each_block(graph.body, [&](Block& block) {
    std::erase_if(block.nodes, [&](const Node& node) {
      const auto* cast = node.as<ops::Cast>();
      const bool changes_nothing =
          node.as<ops::Identity>() != nullptr ||
          (cast != nullptr && cast->to == graph.values[node.inputs[0]].dtype);
      if (changes_nothing) source[node.outputs[0]] = node.inputs[0];
      return changes_nothing;
    });
  });
  for (ValueId& value : source) {
    while (value != source[value]) value = source[value];
  }
  const auto redirect = [&](std::vector<ValueId>& values) {
    for (ValueId& value : values) {
      if (value != kAbsent) value = source[value];
    }
  };
  for_each_block(graph.body, [&](Block& block) {
    for (Node& node : block.nodes) redirect(node.inputs);
    redirect(block.results);
  });
}

}  // namespace rush::passes
