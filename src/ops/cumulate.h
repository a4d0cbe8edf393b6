#pragma once

#include "ops/op.h"

namespace rush::ops {

// Running totals along an axis. Floats are totalled in float64, as in PyTorch.
// Inputs: the tensor, and the axis.
struct Cumulate final : Op {
  enum class Kind : uint8_t { kSum, kProduct, kLogSumExp };
  struct Order {
    bool exclusive = false;  // an element does not count towards its own total
    bool reverse = false;
  };

  Cumulate(Kind total, Order how) : kind(total), order(how) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
  Order order;
};

}  // namespace rush::ops
