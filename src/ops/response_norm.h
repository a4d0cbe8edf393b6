#pragma once

#include "ops/real.h"

namespace rush::ops {

// AlexNet's local response normalisation of [batch, channels, ...]:
// x / (bias + alpha * the mean square of the `size` nearest channels) ^ beta.
struct ResponseNorm final : Op {
  DType result_dtype(std::span<const DType> inputs) const override { return real_dtype(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t size = 1;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;
};

}  // namespace rush::ops
