#pragma once

#include "ops/op.h"

namespace rush::ops {

// NumPy's matmul for the types that have no vector kernel: float64 and integers. Inputs: a, b.
struct GenericMatMul final : Op {
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
