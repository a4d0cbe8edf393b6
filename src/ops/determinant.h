#pragma once

#include "ops/real.h"

namespace rush::ops {

// Of each matrix in [..., side, side].
struct Determinant final : Op {
  DType result_dtype(std::span<const DType> inputs) const override { return real_dtype(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
