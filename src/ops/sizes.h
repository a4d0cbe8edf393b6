#pragma once

// Operators whose results are known as soon as a plan is made.

#include <limits>

#include "ops/op.h"

namespace rush::ops {

// Dimensions [first, end) of the input's shape; bounds may count from the end, and are clamped.
struct ShapeOf final : Op {
  explicit ShapeOf(int64_t from = 0, int64_t to = std::numeric_limits<int64_t>::max())
      : first(from), end(to) {}
  DType result_dtype(std::span<const DType> /*inputs*/) const override { return DType::kInt64; }
  Use use_of(size_t /*input*/) const override { return Use::kShapeOnly; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t first;
  int64_t end;
};

// Inputs: start, limit, step.
struct Range final : Op {
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t /*input*/) const override { return Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
