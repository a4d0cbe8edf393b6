#include <algorithm>
#include <utility>

#include "base/loan.h"
#include "ops/evaluate.h"
#include "ops/views.h"
#include "passes/narrow_weights.h"
#include "passes/passes.h"

namespace rush::passes {
namespace {

bool fold(const Node& node, Graph& graph, const ops::Cpu& cpu) {
  std::vector<const Tensor*> inputs;
  for (const ValueId input : node.inputs) {
    inputs.push_back(graph.constant(input));
    if (input != kAbsent && inputs.back() == nullptr) return false;
  }
  // A transposition reads no elements, and may go on borrowing them.
  for (const ValueId input : node.inputs) {
    if (input != kAbsent && node.as<ops::Transpose>() == nullptr)
      graph.values[input].constant = owned(*graph.constant(input));
  }
  std::vector<Tensor> results = ops::evaluate(ops::op_of(node), inputs, cpu);
  for (size_t i = 0; i < results.size(); ++i) {
    graph.values[node.outputs[i]].constant = std::move(results[i]);
  }
  return true;
}

void fold_block(Block& block, Graph& graph, const ops::Cpu& cpu, NarrowWeights narrow) {
  for (Node& node : block.nodes) {
    for (Block& inner : node.blocks) fold_block(inner, graph, cpu, narrow);
    if (narrow == NarrowWeights::kKeep && widens_weights(graph, node)) continue;
    try {
      if (node.blocks.empty() && node.as<ops::Op>() != nullptr && fold(node, graph, cpu))
        node.operation = nullptr;
    } catch (Error& error) {
      // A branch that is never taken may hold anything; it fails when a plan does take it.
      if (&block != &graph.body) continue;
      error.add_place(node.origin.describe());
      if (error.kind() != ErrorKind::kBadInput) throw;
      fail(ErrorKind::kDamaged, "{} The model's own constants are at fault: export it again.",
           error.what());
    }
  }
  std::erase_if(block.nodes, [](const Node& node) { return node.operation == nullptr; });
}

}  // namespace

void fold_constants(Graph& graph, const ops::Cpu& cpu, NarrowWeights narrow) {
  fold_block(graph.body, graph, cpu, narrow);
}

}  // namespace rush::passes
