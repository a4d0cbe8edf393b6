// Resizing, sampling between pixels, and the operators of object detection.

#include "formats/composed/deformed.h"
#include "formats/onnx/lowerings.h"
#include "formats/onnx/window_attributes.h"
#include "ops/grid_sample.h"
#include "ops/regions.h"
#include "ops/resize.h"
#include "ops/suppression.h"

namespace rush::formats::onnx {
namespace {

using ops::GridSample;
using ops::Interpolation;
using ops::RoiAlign;

// In a type that can be interpolated.
ValueId as_real(NodeContext& node, ValueId x) {
  const DType dtype = node.dtype(x);
  if (dtype == DType::kString)
    fail(ErrorKind::kUnsupported, "between strings; use mode \"nearest\"");
  return is_floating(dtype) ? node.widen(x) : node.cast(x, DType::kFloat64);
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

// Integers are blended in float64, and rounded to the nearest.
Outputs add_resize(NodeContext& node, std::unique_ptr<ops::Resize> op, ValueId scales,
                   ValueId sizes = kAbsent) {
  const DType dtype = node.dtype(node.input(0));
  const bool blends = op->interpolation.mode != Interpolation::Mode::kNearest;
  const ValueId x = blends ? as_real(node, node.input(0)) : node.input(0);
  ValueId region = node.opset() < 11 ? kAbsent : node.optional_input(1);
  ValueId fill = kAbsent;
  const float outside = node.real("extrapolation_value", 0);
  if (op->interpolation.coordinates == Interpolation::Coordinates::kTfCropAndResize) {
    if (dtype != DType::kString) fill = node.number_like(outside, x);
  } else {
    region = kAbsent;
  }
  ValueId y = node.add(std::move(op), {x, scales, sizes, node.widen(region), fill}, 1)[0];
  if (blends && !is_floating(dtype)) y = node.unary(ops::Unary::Kind::kRound, y);
  return {node.cast(y, dtype)};
}

// Upsample, and Resize in opset 10.
Outputs upsample(NodeContext& node) {
  std::unique_ptr<ops::Resize> op = make_resize(node);
  op->interpolation.coordinates = Interpolation::Coordinates::kAsymmetric;
  // These opsets name no rounding. PyTorch means its own; others mean that of ONNX's examples.
  op->interpolation.rounding = op->interpolation.pytorch_arithmetic
                                   ? Interpolation::Rounding::kFloor
                                   : Interpolation::Rounding::kCeilWhenShrinking;
  const std::vector<float> stated =
      node.has("height_scale") && node.has("width_scale")
          ? std::vector<float>{1, 1, node.real("height_scale", 1), node.real("width_scale", 1)}
          : node.reals("scales");
  const ValueId scales =
      stated.empty() ? node.input(1) : node.constant(Tensor::of(stated, {std::ssize(stated)}));
  return add_resize(node, std::move(op), scales);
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
                                {"tf_half_pixel_for_nn", Coordinates::kTfHalfPixelForNearest},
                                {"tf_crop_and_resize", Coordinates::kTfCropAndResize}});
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
  return add_resize(node, std::move(op), node.optional_input(2), node.optional_input(3));
}

Outputs grid_sample(NodeContext& node) {
  using Mode = GridSample::Mode;
  using Padding = GridSample::Padding;
  auto op = std::make_unique<GridSample>();
  op->mode = node.choose<Mode>("mode", {{"linear", Mode::kLinear},
                                        {"bilinear", Mode::kLinear},
                                        {"nearest", Mode::kNearest},
                                        {"cubic", Mode::kCubic},
                                        {"bicubic", Mode::kCubic}});
  op->padding = node.choose<Padding>("padding_mode", {{"zeros", Padding::kZeros},
                                                      {"border", Padding::kBorder},
                                                      {"reflection", Padding::kReflection}});
  op->align_corners = node.flag("align_corners");
  ValueId x = node.input(0);
  ValueId grid = node.widen(node.input(1));
  if (op->mode != Mode::kNearest) {
    x = as_real(node, x);
    grid = node.cast(grid, node.dtype(x));
  }
  return {node.cast(node.add(std::move(op), {x, grid}, 1)[0], node.dtype(node.input(0)))};
}

Outputs affine_grid(NodeContext& node) {
  return {node.add<ops::AffineGrid>({node.input(0), node.input(1)}, node.flag("align_corners"))};
}

Outputs deform_conv(NodeContext& node) {
  node.ignore("kernel_shape");
  const ValueId weights = node.input(1);
  return {convolve_deformed(node, {.input = node.input(0),
                                   .weight_shape = node.shape(weights),
                                   .column_weights = weights_for_columns(node, weights),
                                   .offsets = node.input(2),
                                   .mask = node.optional_input(4),
                                   .bias = node.optional_input(3),
                                   .window = window_of(node),
                                   .groups = node.integer("group", 1),
                                   .offset_groups = node.integer("offset_group", 1)})};
}

Outputs pool_regions(NodeContext& node, std::unique_ptr<ops::RegionPool> op, const Dims& bins,
                     ValueId regions, ValueId images) {
  if (bins.size() != 2 || bins[0] < 1 || bins[1] < 1) {
    fail(ErrorKind::kDamaged, "its output size {} must be two positive numbers.", to_string(bins));
  }
  op->rows = bins[0];
  op->columns = bins[1];
  op->scale = node.real("spatial_scale", 1);
  return node.add(std::move(op), {node.input(0), regions, images}, 1);
}

Outputs roi_align(NodeContext& node) {
  auto op = std::make_unique<RoiAlign>();
  op->kind = node.choose<RoiAlign::Kind>(
      "mode", {{"avg", RoiAlign::Kind::kAverage}, {"max", RoiAlign::Kind::kMax}});
  op->samples = node.integer("sampling_ratio", 0);
  op->half_pixel =
      node.opset() >= 16 && node.choose<bool>("coordinate_transformation_mode",
                                              {{"half_pixel", true}, {"output_half_pixel", false}});
  return pool_regions(node, std::move(op),
                      {node.integer("output_height", 1), node.integer("output_width", 1)},
                      node.input(1), node.input(2));
}

// Each region begins with its image's index.
Outputs max_roi_pool(NodeContext& node) {
  const ValueId regions = node.input(1);
  return pool_regions(node, std::make_unique<ops::RoiMaxPool>(), node.integers("pooled_shape"),
                      node.slice(regions, 1, node.ints({1}), node.ints({Composer::kEnd})),
                      node.cast(node.gather(regions, node.index(0), 1), DType::kInt64));
}

Outputs non_max_suppression(NodeContext& node) {
  using Format = ops::NonMaxSuppression::Format;
  return {node.add<ops::NonMaxSuppression>(
      {node.input(0), node.input(1), node.optional_input(2), node.optional_input(3),
       node.optional_input(4)},
      node.flag("center_point_box") ? Format::kCentreAndSize : Format::kCorners)};
}

constexpr Lowering kSamplingLowerings[] = {
    {"AffineGrid", affine_grid},
    {"DeformConv", deform_conv},
    {"GridSample", grid_sample, kAnyType},
    {"MaxRoiPool", max_roi_pool},
    {"NonMaxSuppression", non_max_suppression},
    {"Resize", resize, kAnyType},
    {"RoiAlign", roi_align},
    {"Upsample", upsample, kAnyType},
    {"com.microsoft::GridSample", grid_sample, kAnyType},
};

}  // namespace

std::span<const Lowering> sampling_lowerings() { return kSamplingLowerings; }

}  // namespace rush::formats::onnx
