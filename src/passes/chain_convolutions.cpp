// A depthwise convolution does little arithmetic for the memory that it moves. It is chained to the
// layer that widens its input, to the one that narrows its result, or to both.

#include <algorithm>
#include <utility>

#include "ops/chained_convs.h"
#include "passes/passes.h"
#include "passes/pattern.h"

namespace rush::passes {
namespace {

using kernels::Filter;
using ops::ChainedConvs;
using ops::Conv;

// Null unless the node is a convolution with packed weights.
const Filter* filter_of(const Node* node) {
  const Conv* conv = node != nullptr ? node->as<Conv>() : nullptr;
  return conv != nullptr && conv->packed ? &conv->packed->recipe.filter : nullptr;
}

bool is_depthwise_conv(const Node* node) {
  return filter_of(node) != nullptr && filter_of(node)->form() == Filter::Form::kDepthwise;
}

bool is_pointwise_conv(const Node* node) {
  return filter_of(node) != nullptr && filter_of(node)->taps == 1 && !is_depthwise_conv(node);
}

// Any other might be faster by Winograd's method.
bool may_lead(const Node* node) {
  if (filter_of(node) == nullptr || is_depthwise_conv(node)) return false;
  const Dims& strides = node->as<Conv>()->window.strides;
  return is_pointwise_conv(node) || std::ranges::any_of(strides, [](int64_t s) { return s > 1; });
}

ValueId residual_of(const Node& node) { return node.input(node.as<Conv>()->residual_input()); }

void chain_up_to(Graph& graph, const Rewriter& rewriter, Node& last) {
  Pattern pattern(graph, rewriter, last);
  std::vector<const Node*> nodes{&last};
  const auto extend = [&](bool (*fits)(const Node*)) {
    Node* before = pattern.peek<Conv>(nodes.front()->inputs[0]);
    if (!fits(before) || residual_of(*before) != kAbsent) return;
    nodes.insert(nodes.begin(), pattern.take(before));
  };
  if (is_pointwise_conv(&last)) extend(is_depthwise_conv);
  if (is_depthwise_conv(nodes.front())) extend(may_lead);
  if (nodes.size() == 1) return;

  std::vector<const Conv*> convs;
  std::vector<ValueId> inputs{nodes.front()->inputs[0], residual_of(last)};
  std::string name;
  for (const Node* node : nodes) {
    convs.push_back(node->as<Conv>());
    inputs.push_back(node->input(Conv::kBias));
    name += (name.empty() ? "" : "+") + node->origin.operation;
  }
  pattern.fuse(std::make_unique<ChainedConvs>(std::move(convs)), std::move(inputs), name);
}

}  // namespace

void chain_convolutions(Graph& graph) {
  std::vector<bool> read_pointwise(graph.values.size(), false);
  for_each_block(graph.body, [&](const Block& block) {
    for (const Node& node : block.nodes) {
      if (is_pointwise_conv(&node)) read_pointwise[node.inputs[0]] = true;
    }
  });
  Rewriter rewriter(graph);
  rewriter.sweep([&](Node& node) {
    if (filter_of(&node) == nullptr) return;
    const ValueId result = node.outputs[0];
    const bool waits =
        is_depthwise_conv(&node) && read_pointwise[result] && rewriter.uses(result) == 1;
    if (!waits) chain_up_to(graph, rewriter, node);
  });
}

}  // namespace rush::passes
