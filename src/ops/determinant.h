#pragma once

// What Gaussian elimination finds. It works in float64.

#include "ops/real.h"

namespace rush::ops {

// Of each matrix in [..., side, side].
struct Determinant final : Op {
  DType result_dtype(std::span<const DType> inputs) const override { return real_dtype(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// The X for which A x X = B. Inputs: A [..., side, side], and B [..., side, columns], which is the
// identity if it is absent; their batches broadcast. The second output, int32, counts up to each
// matrix's first zero pivot, and is 0 if it has none.
struct Solve final : Op {
  explicit Solve(bool refuse_singular) : checked(refuse_singular) {}
  DType output_dtype(size_t output, std::span<const DType> inputs) const override {
    return output == 0 ? real_dtype(inputs) : DType::kInt32;
  }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  bool checked;
};

}  // namespace rush::ops
