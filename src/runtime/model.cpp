#include "runtime/model.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "kernels/dispatch.h"
#include "passes/passes.h"

namespace rush {
namespace {

// For transformed copies of small filters. Past it, convolutions are a few percent slower.
constexpr int64_t kSpareWeightBytes = int64_t{64} << 20;

// Marks the values whose elements must be known to make a plan.
void mark_planning_values(const Block& block, std::vector<bool>& marked) {
  for (size_t n = block.nodes.size(); n-- > 0;) {
    const Node& node = block.nodes[n];
    for (const Block& branch : node.blocks) {
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        if (marked[node.outputs[i]]) marked[branch.results[i]] = true;
      }
      mark_planning_values(branch, marked);
    }
    const bool feeds_plan =
        std::ranges::any_of(node.outputs, [&](ValueId v) -> bool { return marked[v]; });
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kAbsent) continue;
      const ops::Use use = node.blocks.empty() ? ops::op_of(node).use_of(i) : ops::Use::kPlanning;
      if (use == ops::Use::kPlanning || (feeds_plan && use == ops::Use::kElements)) {
        marked[node.inputs[i]] = true;
      }
    }
  }
}

std::vector<bool> find_planning_inputs(const Graph& graph) {
  std::vector<bool> marked(graph.values.size(), false);
  mark_planning_values(graph.body, marked);
  std::vector<bool> inputs;
  inputs.reserve(graph.arguments.size());
  for (const ValueId argument : graph.arguments) inputs.push_back(marked[argument]);
  return inputs;
}

}  // namespace

void Model::check(const ModelOptions& options) {
  if (options.threads < 0 || options.threads > limits::kThreads) {
    fail(options.threads < 0 ? ErrorKind::kBadInput : ErrorKind::kLimit,
         "{} threads were asked for. Give 1 to {}, or 0 to choose by the cores.", options.threads,
         limits::kThreads);
  }
  kernels::find_kernel_set(options.instruction_set);
}

Model::Model(Graph graph, const ModelOptions& options)
    : name_(options.name),
      graph_(std::move(graph)),
      cpu_{kernels::find_kernel_set(options.instruction_set), options.plain,
           options.threads > 0 ? options.threads : default_thread_count(), kSpareWeightBytes},
      weight_bytes_(passes::optimise(graph_, cpu_)),
      plans_by_value_(find_planning_inputs(graph_)),
      pool_(cpu_.threads) {}

}  // namespace rush
