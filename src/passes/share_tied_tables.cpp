#include <memory>
#include <unordered_map>

#include "ops/gather.h"
#include "ops/gather_columns.h"
#include "passes/passes.h"

namespace rush::passes {

void share_tied_tables(Graph& graph) {
  std::unordered_map<const std::byte*, ValueId> matrices;
  for_each_block(graph.body, [&](const Block& block) {
    for (const Node& node : block.nodes) {
      const ValueId value = node.input(ops::MatMul::kWeights);
      const Tensor* matrix = node.as<ops::MatMul>() != nullptr ? graph.constant(value) : nullptr;
      if (matrix != nullptr && matrix->dtype == DType::kFloat32) matrices[matrix->data()] = value;
    }
  });
  for_each_block(graph.body, [&](Block& block) {
    for (Node& node : block.nodes) {
      const auto* gather = node.as<ops::Gather>();
      const Tensor* table = gather != nullptr ? graph.constant(node.inputs[0]) : nullptr;
      if (table == nullptr || (gather->axis != 0 && gather->axis != -2)) continue;
      const auto found = matrices.find(table->data());
      if (found == matrices.end() ||
          !ops::GatherColumns::are_tied(*table, *graph.constant(found->second)))
        continue;
      node.inputs = {node.inputs[1], found->second};
      node.operation = std::make_unique<ops::GatherColumns>(DType::kFloat32, gather->negatives,
                                                            /*half_precision=*/false);
    }
  });
}

}  // namespace rush::passes
