#pragma once

#include "ops/op.h"

namespace rush::ops {

// The k largest or smallest elements along an axis, sorted. Of equal ones the first comes first,
// and NaN counts as the largest. Inputs: the tensor, and k. Outputs: the elements, and their
// indices.
struct TopK final : Op {
  TopK(int64_t along, bool descending) : axis(along), largest(descending) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  DType output_dtype(size_t output, std::span<const DType> inputs) const override {
    return output == 0 ? result_dtype(inputs) : DType::kInt64;
  }
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
  bool largest;
};

}  // namespace rush::ops
