#include "passes/narrow_weights.h"

#include <algorithm>
#include <memory>

#include "ops/elementwise.h"
#include "ops/evaluate.h"
#include "ops/quantize.h"
#include "ops/views.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace rush::passes {
namespace {

// Whether a transpose swaps the two axes of a matrix.
bool swaps_two_axes(const ops::Transpose& transpose) {
  return transpose.order.empty() || transpose.order == Dims{1, 0};
}

void transpose_stored(Graph& graph, const ops::Cpu& cpu, const Node& widening, Node& node) {
  std::vector<ValueId> inputs = widening.inputs;
  for (ValueId& input : inputs) {
    const Tensor* matrix = graph.constant(input);
    if (matrix != nullptr && matrix->rank() == 2)
      input = graph.add_constant(ops::evaluate(ops::op_of(node), {&matrix, 1}, cpu)[0]);
  }
  node.inputs = std::move(inputs);
  if (const auto* dequantize = widening.as<ops::Dequantize>()) {
    ops::Granularity granularity = dequantize->granularity;
    granularity.axis = -1 - granularity.axis;  // the other of two, and still invalid if it was
    node.operation = std::make_unique<ops::Dequantize>(granularity);
  } else {
    node.operation = std::make_unique<ops::Cast>(DType::kFloat32);
  }
}

}  // namespace

bool widens_weights(const Graph& graph, const Node& node) {
  const auto is_constant = [&](ValueId input) {
    return input == kAbsent || graph.constant(input) != nullptr;
  };
  if (node.as<ops::Dequantize>() != nullptr) return std::ranges::all_of(node.inputs, is_constant);
  const auto* cast = node.as<ops::Cast>();
  const Tensor* weights = cast != nullptr ? graph.constant(node.inputs[0]) : nullptr;
  return weights != nullptr && weights->dtype == DType::kFloat16 && weights->rank() >= 2 &&
         cast->to == DType::kFloat32;
}

void transpose_narrow_weights(Graph& graph, const ops::Cpu& cpu) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    const auto* transpose = node.as<ops::Transpose>();
    if (transpose == nullptr || !swaps_two_axes(*transpose)) return;
    const Node* widening = rewriter.producer(node.inputs[0]);
    if (widening != nullptr && widens_weights(graph, *widening) &&
        graph.constant(widening->inputs[0])->rank() == 2) {
      transpose_stored(graph, cpu, *widening, node);
    }
  });
}

}  // namespace rush::passes
