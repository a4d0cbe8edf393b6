#pragma once

// Operators on the elements that strides pick from a tensor, were it dense in some order of its
// axes. They are how views that alias each other become plain values.

#include <utility>

#include "ops/op.h"

namespace rush::ops {

// True if each axis steps over all that the finer ones cover, so that no two elements coincide.
bool elements_are_distinct(DimSpan shape, DimSpan strides);

struct Placement {
  // How the whole is taken to lie.
  Dims whole_shape;
  Dims whole_strides;
  // The part, which is within it.
  Dims shape;
  Dims strides;
  int64_t offset = 0;
};

// Input: the whole. Gives the part.
struct StridedView final : Op {
  explicit StridedView(Placement where) : placement(std::move(where)) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Placement placement;
};

// Inputs: the whole, and new elements for the part. Works in place where the whole has no later
// reader.
struct StridedWrite final : Op {
  explicit StridedWrite(Placement where) : placement(std::move(where)) {}
  DType result_dtype(std::span<const DType> inputs) const override { return common_dtype(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Placement placement;
};

}  // namespace rush::ops
