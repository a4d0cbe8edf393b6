// An encoder pools what it convolves, and a decoder convolves what it has enlarged. Apart, each of
// those is one more trip of the largest tensors through memory.

#include <algorithm>
#include <utility>

#include "ops/conv_neighbours.h"
#include "ops/movement.h"
#include "ops/resize.h"
#include "passes/passes.h"
#include "passes/pattern.h"

namespace rush::passes {
namespace {

using ops::PooledConv;
using ops::ResizedConv;

// Null unless the node is a convolution that Winograd's method may take.
const ops::Conv* three_by_three(const Node* node) {
  const auto* conv = node != nullptr ? node->as<ops::Conv>() : nullptr;
  const bool fits = conv != nullptr && conv->packed && conv->packed->recipe.filter.taps == 9 &&
                    conv->packed->recipe.filter.form() == kernels::Filter::Form::kPanels &&
                    std::ranges::all_of(conv->window.strides, [](int64_t s) { return s == 1; });
  return fits ? conv : nullptr;
}

// One that crops also fills in what lies outside.
Node* peek_resizing(const Pattern& pattern, ValueId value) {
  Node* node = pattern.peek<ops::Resizing>(value);
  const auto* resize = node != nullptr ? node->as<ops::Resize>() : nullptr;
  const bool crops = resize != nullptr && resize->interpolation.coordinates ==
                                              ops::Interpolation::Coordinates::kTfCropAndResize;
  return crops ? nullptr : node;
}

void fuse_resizing(Graph& graph, const Rewriter& rewriter, const ops::Cpu& cpu, Node& node) {
  const ops::Conv* conv = three_by_three(&node);
  if (conv == nullptr) return;
  Pattern pattern(graph, rewriter, node);
  ValueId resized = node.inputs[0];
  ValueId joined = kAbsent;
  auto order = ResizedConv::Order::kResizedFirst;
  std::string name = node.origin.operation;
  if (const Node* concat = pattern.take(pattern.peek<ops::Concat>(resized))) {
    const int64_t axis = concat->as<ops::Concat>()->axis;
    if (concat->inputs.size() != 2 || (axis != 1 && axis != -3)) return;
    resized = concat->inputs[0];
    joined = concat->inputs[1];
    if (peek_resizing(pattern, resized) == nullptr) {
      std::swap(resized, joined);
      order = ResizedConv::Order::kResizedLast;
    }
    name.insert(0, concat->origin.operation + "+");
  }
  const Node* resizing = pattern.take(peek_resizing(pattern, resized));
  if (resizing == nullptr) return;
  std::vector<ValueId> inputs = resizing->inputs;
  inputs.resize(ResizedConv::kJoined, kAbsent);
  inputs.insert(inputs.end(),
                {joined, node.input(ops::Conv::kBias), node.input(conv->residual_input())});
  pattern.fuse(std::make_unique<ResizedConv>(cpu, *resizing->as<ops::Resizing>(), order, *conv),
               std::move(inputs), resizing->origin.operation + "+" + name);
}

// The fused node takes the convolution's place, since others may read its result before the pool.
void fuse_pool(Graph& graph, const Rewriter& rewriter, const ops::Cpu& cpu, Node& node) {
  const auto* pool = node.as<ops::Pool>();
  if (pool == nullptr || !PooledConv::halves(*pool)) return;
  Node* producer = rewriter.producer(node.inputs[0]);
  const ops::Conv* conv = three_by_three(producer);
  if (conv == nullptr) return;
  Node fused{.operation = std::make_unique<PooledConv>(cpu, *conv, *pool),
             .inputs = producer->inputs,
             .outputs = {producer->outputs[0], node.outputs[0]},
             .origin = producer->origin};
  fused.origin.operation += "+" + node.origin.operation;
  node.inputs = producer->outputs = {graph.add_value(DType::kFloat32)};
  node.outputs = {graph.add_value(DType::kFloat32)};
  Block& block = fused.blocks.emplace_back(Block{.results = {node.inputs[0], node.outputs[0]}});
  block.nodes.push_back(std::move(*producer));
  block.nodes.push_back(std::exchange(node, {}));
  *producer = std::move(fused);
}

}  // namespace

void fuse_conv_neighbours(Graph& graph, const ops::Cpu& cpu) {
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    fuse_resizing(graph, rewriter, cpu, node);
    fuse_pool(graph, rewriter, cpu, node);
  });
}

}  // namespace rush::passes
