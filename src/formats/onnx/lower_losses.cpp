#include "formats/composed/losses.h"
#include "formats/composed/norms.h"
#include "formats/onnx/lowerings.h"

namespace rush::formats::onnx {
namespace {

ValueId loss_of(NodeContext& node, ValueId logarithms) {
  using Reduction = LossOptions::Reduction;
  LossOptions options{.class_weights = node.optional_input(2)};
  options.reduction = node.choose<Reduction>(
      "reduction",
      {{"mean", Reduction::kWeightedMean}, {"sum", Reduction::kSum}, {"none", Reduction::kNone}});
  if (node.has("ignore_index")) options.ignored_class = node.integer("ignore_index");
  return negative_log_likelihood(node, logarithms, node.input(1), options);
}

Outputs likelihood_loss(NodeContext& node) { return {loss_of(node, node.input(0))}; }

Outputs cross_entropy_loss(NodeContext& node) {
  const ValueId logarithms = softmax(node, node.input(0), 1, /*logarithm=*/true);
  return {loss_of(node, logarithms), logarithms};
}

constexpr Lowering kLossLowerings[] = {
    {"NegativeLogLikelihoodLoss", likelihood_loss},
    {"SoftmaxCrossEntropyLoss", cross_entropy_loss},
};

}  // namespace

std::span<const Lowering> loss_lowerings() { return kLossLowerings; }

}  // namespace rush::formats::onnx
