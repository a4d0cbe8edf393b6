// Norms.

#include "formats/onnx/lowerings.h"
#include "ops/normalize.h"

namespace rush::formats::onnx {
namespace {

constexpr float kDefaultEpsilon = 1e-5F;

Outputs batch_norm(NodeContext& node) {
  node.ignore("momentum");
  const bool training = node.opset() < 7 ? !node.flag("is_test")
                                         : node.flag("training_mode") || node.output_count() > 1;
  if (training)
    fail(ErrorKind::kUnsupported, "in training mode; call model.eval() before exporting");
  if (!node.flag("spatial", true)) fail(ErrorKind::kUnsupported, "with spatial=0");
  return {node.add<ops::ChannelNorm>(
      {node.input(0), node.input(1), node.input(2), node.input(3), node.input(4)},
      node.real("epsilon", kDefaultEpsilon))};
}

Outputs measured_norm(NodeContext& node, int64_t groups) {
  return {node.add<ops::ChannelNorm>({node.input(0), node.input(1), node.input(2)},
                                     node.real("epsilon", kDefaultEpsilon), groups)};
}

Outputs instance_norm(NodeContext& node) {
  return measured_norm(node, ops::ChannelNorm::kGroupPerChannel);
}

Outputs group_norm(NodeContext& node) {
  // Until then the scale and the shift went with the groups.
  if (node.opset() < 21) fail(ErrorKind::kUnsupported, "before opset 21");
  node.ignore("stash_type");
  const int64_t groups = node.integer("num_groups");
  if (groups < 1) fail(ErrorKind::kDamaged, "it has {} groups.", groups);
  return measured_norm(node, groups);
}

Outputs layer_norm(NodeContext& node) {
  node.ignore("stash_type");
  return {node.add<ops::LayerNorm>({node.input(0), node.input(1), node.optional_input(2)},
                                   node.integer("axis", -1),
                                   node.real("epsilon", kDefaultEpsilon))};
}

template <bool Logarithm>
Outputs softmax(NodeContext& node) {
  using Extent = ops::Softmax::Extent;
  const bool flattens = node.opset() < 13;
  return {node.add<ops::Softmax>({node.input(0)}, node.integer("axis", flattens ? 1 : -1),
                                 flattens ? Extent::kFromAxisOn : Extent::kOneAxis, Logarithm)};
}

constexpr Lowering kLowerings[] = {
    {"BatchNormalization", batch_norm},
    {"GroupNormalization", group_norm},
    {"InstanceNormalization", instance_norm},
    {"LayerNormalization", layer_norm},
    {"LogSoftmax", softmax<true>},
    {"Softmax", softmax<false>},
};

}  // namespace

std::span<const Lowering> layer_lowerings() { return kLowerings; }

}  // namespace rush::formats::onnx
