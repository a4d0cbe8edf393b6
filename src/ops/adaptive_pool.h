#pragma once

#include "ops/real.h"

namespace rush::ops {

// Pools [batch, channels, ...] to the sizes that its second input lists. Of n bins along an axis,
// number i covers every pixel that the stretch from i / n to (i + 1) / n touches.
struct AdaptivePool final : Op {
  enum class Kind : uint8_t {
    kAverage,
    kMax,
    kArgMax,  // the row-major place within its image of the first maximum, or the last NaN
  };

  explicit AdaptivePool(Kind reduction) : kind(reduction) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
};

}  // namespace rush::ops
