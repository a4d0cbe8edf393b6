#pragma once

#include "ops/resizing.h"

namespace rush::ops {

// Resizes any axes. Nearest neighbours may be of any type; the other modes take float32 or float64.
// Inputs: the tensor, and either scales or sizes; for kTfCropAndResize also the region (all starts,
// then all ends), and optionally the value of what lies outside the tensor.
struct Resize final : Resizing {
  static constexpr size_t kScales = 1;
  static constexpr size_t kSizes = 2;
  static constexpr size_t kRegion = 3;
  static constexpr size_t kFill = 4;

  // What becomes of sizes that would change the aspect ratio.
  enum class Aspect : uint8_t { kStretch, kNotLarger, kNotSmaller };

  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override {
    return input == 0 || input == kFill ? Use::kElements : Use::kPlanning;
  }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
  std::vector<ResizedAxis> resized_axes(const Inputs& inputs) const override;
  AxisWeights weigh(const Inputs& /*inputs*/, const ResizedAxis& axis) const override {
    return make_axis_weights(interpolation, axis);
  }

  Interpolation interpolation;
  Dims axes;  // that the scales or sizes speak of; all if empty
  Aspect aspect = Aspect::kStretch;
};

}  // namespace rush::ops
