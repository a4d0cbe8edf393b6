#pragma once

#include "ops/real.h"

namespace rush::ops {

// The recursive half of an IIR filter, along the last axis: each output is its input less a
// weighted sum of the outputs before it. Inputs: the signal [..., length], the weights [..., order]
// with the oldest output's first, and the outputs [..., order] that came before the signal.
struct FeedbackFilter final : Op {
  DType result_dtype(std::span<const DType> inputs) const override { return real_dtype(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
