#include "ops/resize.h"

#include <algorithm>
#include <cmath>

#include "base/limits.h"
#include "ops/real.h"

namespace rush::ops {
namespace {

bool is_given(const Inputs& inputs, size_t index) {
  return inputs.has(index) && inputs.find(index)->count() > 0;
}

int64_t checked_size(double size, double scale) {
  if (!(scale > 0) || !(size <= static_cast<double>(limits::kElements))) {
    fail(ErrorKind::kBadInput, "a scale of {} cannot be used.", scale);
  }
  return static_cast<int64_t>(size);
}

// PyTorch computes with the author's own number, which the file holds rounded to float32. That was
// the simplest fraction that rounds the same way, if there is one: 1.7, or 2/3.
double authors_scale(double stored) {
  constexpr int kLargestDenominator = 1000;
  for (int denominator = 1; denominator <= kLargestDenominator; ++denominator) {
    const double fraction = std::round(stored * denominator) / denominator;
    if (static_cast<float>(fraction) == stored) return fraction;
  }
  return stored;
}

void apply_scale(const Interpolation& interpolation, double stored, ResizedAxis& axis) {
  const auto input = static_cast<double>(axis.input);
  if (!interpolation.pytorch_arithmetic) {
    // In float32, where 10 * 0.7 is 7 as the author meant; the stored scale is a little below 0.7.
    axis.scale = stored;
    axis.output = checked_size(static_cast<float>(input * stored), stored);
    return;
  }
  axis.scale = authors_scale(stored);
  axis.output = checked_size(input * axis.scale, axis.scale);
}

// PyTorch disregards the scale of an axis whose size stays the same when it interpolates linearly.
// For nearest neighbours its kernel for small pictures does so too, and for a size that doubles.
void drop_scales_as_pytorch_does(Interpolation::Mode mode, std::vector<ResizedAxis>& axes) {
  constexpr int64_t kSmallHeightPlusWidth = 128;
  const bool small_nearest = mode == Interpolation::Mode::kNearest && axes.size() == 4 &&
                             axes[2].output + axes[3].output <= kSmallHeightPlusWidth;
  if (mode != Interpolation::Mode::kLinear && !small_nearest) return;
  for (ResizedAxis& axis : axes) {
    if (axis.output == axis.input || (small_nearest && axis.output == 2 * axis.input))
      axis.scale = 0;
  }
}

void keep_aspect(Resize::Aspect aspect, std::span<ResizedAxis* const> axes) {
  std::vector<double> scales;
  for (const ResizedAxis* axis : axes) {
    scales.push_back(static_cast<double>(axis->output) / static_cast<double>(axis->input));
  }
  const double scale =
      aspect == Resize::Aspect::kNotLarger ? std::ranges::min(scales) : std::ranges::max(scales);
  for (ResizedAxis* axis : axes) {
    axis->scale = scale;
    axis->output = checked_size(scale * static_cast<double>(axis->input) + 0.5, scale);
  }
}

void apply_region(const Tensor& region, std::span<ResizedAxis* const> axes) {
  const std::vector<double> bounds = region.to_doubles();
  if (bounds.size() != 2 * axes.size() ||
      !std::ranges::all_of(bounds, [](double bound) { return std::isfinite(bound); })) {
    fail(ErrorKind::kBadInput, "its region must be {} finite numbers.", 2 * axes.size());
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i]->start = bounds[i];
    axes[i]->end = bounds[axes.size() + i];
  }
}

std::vector<ResizedAxis> resolve(const Resize& resize, const Inputs& inputs) {
  const Dims& shape = inputs.shape(0);
  std::vector<ResizedAxis> all;
  for (const int64_t size : shape) all.push_back({size, size});
  mark_axes(resize.axes, shape.size());
  std::vector<ResizedAxis*> named;
  for (const int64_t axis : resize.axes.empty() ? row_major_order(shape.size()) : resize.axes) {
    named.push_back(&all[resolve_axis(axis, shape.size())]);
  }
  const bool by_size = is_given(inputs, Resize::kSizes);
  if (by_size == is_given(inputs, Resize::kScales) ||
      inputs.find(by_size ? Resize::kSizes : Resize::kScales)->count() != std::ssize(named)) {
    fail(ErrorKind::kBadInput, "an input of shape {} needs either {} scales or as many sizes.",
         to_string(shape), named.size());
  }
  if (is_given(inputs, Resize::kRegion)) apply_region(*inputs.known(Resize::kRegion), named);
  if (by_size) {
    const Dims sizes = inputs.ints(Resize::kSizes);
    for (size_t i = 0; i < named.size(); ++i) named[i]->output = sizes[i];
    if (resize.aspect != Resize::Aspect::kStretch) keep_aspect(resize.aspect, named);
    return all;
  }
  const std::vector<double> scales = inputs.known(Resize::kScales)->to_doubles();
  for (size_t i = 0; i < named.size(); ++i) {
    if (scales[i] != 1) apply_scale(resize.interpolation, scales[i], *named[i]);
  }
  if (resize.interpolation.pytorch_arithmetic)
    drop_scales_as_pytorch_does(resize.interpolation.mode, all);
  return all;
}

void fill_outside(StepBuilder& builder, const View& output, size_t axis, const ResizedAxis& crop) {
  int64_t first = 0;
  int64_t end = crop.output;
  while (first < end && !crop_covers(crop, first)) ++first;
  while (first < end && !crop_covers(crop, end - 1)) --end;
  const View filler = builder.has(Resize::kFill)
                          ? builder.input(Resize::kFill)
                          : builder.constant(Tensor::zeros(output.dtype, {}));
  for (const View& margin :
       {output.sliced(axis, 0, first), output.sliced(axis, end, crop.output - end)}) {
    builder.copy(filler.broadcast_to(margin.shape), margin);
  }
}

}  // namespace

DType Resize::result_dtype(std::span<const DType> inputs) const {
  return interpolation.mode == Interpolation::Mode::kNearest ? inputs[0]
                                                             : real_dtype(inputs.first(1));
}

std::vector<Dims> Resize::infer(const Inputs& inputs) const {
  Dims shape;
  for (const ResizedAxis& axis : resolve(*this, inputs)) {
    if (axis.input == 0 && axis.output > 0) {
      fail(ErrorKind::kBadInput, "its input of shape {} is empty.", to_string(inputs.shape(0)));
    }
    shape.push_back(axis.output);
  }
  return {shape};
}

std::vector<ResizedAxis> Resize::resized_axes(const Inputs& inputs) const {
  return resolve(*this, inputs);
}

void Resize::plan(StepBuilder& builder) const {
  const View output = emit_resizing(builder);
  if (interpolation.coordinates != Interpolation::Coordinates::kTfCropAndResize) return;
  const std::vector<ResizedAxis> sizes = resolve(*this, builder);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (!sizes[axis].unchanged()) fill_outside(builder, output, axis, sizes[axis]);
  }
}

}  // namespace rush::ops
