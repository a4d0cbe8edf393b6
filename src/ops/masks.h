#pragma once

// Operators whose each element, of any type, is one of two, by where it lies.

#include "ops/op.h"

namespace rush::ops {

// Keeps a triangle of each matrix, and zeroes the rest. Inputs: [..., rows, columns], and
// optionally how far above the main diagonal the triangle's edge is.
struct Triangle final : Op {
  explicit Triangle(bool keep_upper) : upper(keep_upper) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  bool upper;
};

// Inputs: int64 indices, the size of the new axis, and the pair [off, on]. An index that is out of
// range turns nothing on.
struct OneHot final : Op {
  OneHot(int64_t place, bool wraps) : axis(place), negatives_count_from_end(wraps) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 1 ? Use::kPlanning : Use::kElements; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
  bool negatives_count_from_end;
};

}  // namespace rush::ops
