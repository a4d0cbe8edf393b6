#pragma once

#include "ops/op.h"
#include "ops/resize_filter.h"

namespace rush::ops {

// Resizes any axes. Inputs: the tensor, and either scales or sizes.
struct Resize final : Op {
  static constexpr size_t kScales = 1;
  static constexpr size_t kSizes = 2;

  // What becomes of sizes that would change the aspect ratio.
  enum class Aspect : uint8_t { kStretch, kNotLarger, kNotSmaller };

  DType result_dtype(std::span<const DType> inputs) const override {
    return float32_only(inputs.first(1));
  }
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Interpolation interpolation;
  Dims axes;  // that the scales or sizes speak of; all if empty
  Aspect aspect = Aspect::kStretch;
};

}  // namespace rush::ops
