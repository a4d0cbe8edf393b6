#pragma once

// Operators that find places along a line by comparing its elements. Both give int64.

#include "ops/op.h"

namespace rush::ops {

// Where each value would go among sorted ones, as in torch.searchsorted. Inputs: the sorted values,
// which are one line or [..., length], and the values, which are then [..., count].
struct SearchSorted final : Op {
  explicit SearchSorted(bool after) : after_equals(after) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  bool after_equals;
};

// The place of the largest element so far along an axis. NaN is the largest, and of equal ones the
// last counts.
struct RunningArgMax final : Op {
  explicit RunningArgMax(int64_t along) : axis(along) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
};

}  // namespace rush::ops
