// Pools, norms and resizing.

#include "formats/onnx/lowerings.h"
#include "formats/onnx/window_attributes.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/resize.h"

namespace rush::formats::onnx {
namespace {

using ops::Interpolation;
using ops::Reduce;
using ops::Window;

constexpr float kDefaultEpsilon = 1e-5F;

Outputs pool(NodeContext& node, ops::Pool::Kind kind) {
  Window window = window_of(node);
  // The automatic paddings fix the output's size themselves.
  window.ceil_mode = node.flag("ceil_mode") && window.padding == Window::Padding::kExplicit &&
                     node.text("auto_pad", "") != "VALID";
  Dims kernel = node.integers("kernel_shape");
  if (kernel.empty()) fail(ErrorKind::kDamaged, "its attribute \"kernel_shape\" is missing.");
  return {node.add<ops::Pool>({node.input(0)}, kind, std::move(kernel), std::move(window))};
}

Outputs max_pool(NodeContext& node) {
  node.ignore("storage_order");  // of the indices
  return pool(node, ops::Pool::Kind::kMax);
}

Outputs average_pool(NodeContext& node) {
  return pool(node, node.flag("count_include_pad") ? ops::Pool::Kind::kAverageWithPadding
                                                   : ops::Pool::Kind::kAverage);
}

template <Reduce::Kind K>
Outputs global_pool(NodeContext& node) {
  return {node.add<Reduce>({node.input(0)}, K, Reduce::Default::kAfterChannels, true)};
}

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

std::unique_ptr<ops::Resize> make_resize(NodeContext& node) {
  using Mode = Interpolation::Mode;
  auto op = std::make_unique<ops::Resize>();
  op->interpolation.mode = node.choose<Mode>("mode", {{"nearest", Mode::kNearest},
                                                      {"linear", Mode::kLinear},
                                                      {"bilinear", Mode::kLinear},
                                                      {"cubic", Mode::kCubic}});
  op->interpolation.pytorch_arithmetic = node.importer().model().producer == "pytorch";
  return op;
}

// Upsample, and Resize in opset 10.
Outputs upsample(NodeContext& node) {
  std::unique_ptr<ops::Resize> op = make_resize(node);
  op->interpolation.coordinates = Interpolation::Coordinates::kAsymmetric;
  // These opsets name no rounding. PyTorch means its own; others mean that of ONNX's examples.
  op->interpolation.rounding = op->interpolation.pytorch_arithmetic
                                   ? Interpolation::Rounding::kFloor
                                   : Interpolation::Rounding::kCeilWhenShrinking;
  const std::vector<float> stated = node.reals("scales");
  const ValueId scales =
      stated.empty() ? node.input(1) : node.constant(Tensor::of(stated, {std::ssize(stated)}));
  return node.add(std::move(op), {node.input(0), scales}, 1);
}

Outputs resize(NodeContext& node) {
  using Aspect = ops::Resize::Aspect;
  using Coordinates = Interpolation::Coordinates;
  using Rounding = Interpolation::Rounding;
  if (node.opset() < 11) return upsample(node);
  std::unique_ptr<ops::Resize> op = make_resize(node);
  Interpolation& how = op->interpolation;
  how.coordinates =
      node.choose<Coordinates>("coordinate_transformation_mode",
                               {{"half_pixel", Coordinates::kHalfPixel},
                                {"half_pixel_symmetric", Coordinates::kHalfPixelSymmetric},
                                {"pytorch_half_pixel", Coordinates::kPytorchHalfPixel},
                                {"align_corners", Coordinates::kAlignCorners},
                                {"asymmetric", Coordinates::kAsymmetric},
                                {"tf_half_pixel_for_nn", Coordinates::kTfHalfPixelForNearest}});
  how.rounding = node.choose<Rounding>("nearest_mode", {{"round_prefer_floor", Rounding::kHalfDown},
                                                        {"round_prefer_ceil", Rounding::kHalfUp},
                                                        {"floor", Rounding::kFloor},
                                                        {"ceil", Rounding::kCeil}});
  how.cubic_a = node.real("cubic_coeff_a", how.cubic_a);
  how.exclude_outside = node.flag("exclude_outside");
  how.antialias = node.flag("antialias");
  if (how.antialias && how.pytorch_arithmetic) {
    // PyTorch's antialiasing is Pillow's, whatever its exporter writes for these two.
    how.exclude_outside = true;
    how.cubic_a = -0.5F;
  }
  op->axes = node.integers("axes");
  op->aspect =
      node.choose<Aspect>("keep_aspect_ratio_policy", {{"stretch", Aspect::kStretch},
                                                       {"not_larger", Aspect::kNotLarger},
                                                       {"not_smaller", Aspect::kNotSmaller}});
  // The region and this value belong to tf_crop_and_resize.
  node.optional_input(1);
  node.ignore("extrapolation_value");
  return node.add(std::move(op), {node.input(0), node.optional_input(2), node.optional_input(3)},
                  1);
}

constexpr Lowering kLowerings[] = {
    {"AveragePool", average_pool},
    {"BatchNormalization", batch_norm},
    {"GlobalAveragePool", global_pool<Reduce::Kind::kMean>},
    {"GlobalMaxPool", global_pool<Reduce::Kind::kMax>},
    {"GroupNormalization", group_norm},
    {"InstanceNormalization", instance_norm},
    {"LayerNormalization", layer_norm},
    {"LogSoftmax", softmax<true>},
    {"MaxPool", max_pool},
    {"Resize", resize},
    {"Softmax", softmax<false>},
    {"Upsample", upsample},
};

}  // namespace

std::span<const Lowering> layer_lowerings() { return kLowerings; }

}  // namespace rush::formats::onnx
