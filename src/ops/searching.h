#pragma once

// Operators that find elements, and so have results whose size depends on the data.

#include "ops/dynamic.h"

namespace rush::ops {

// [rank, count]: the coordinates of the elements that are not zero or "", in row-major order.
struct NonZero final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;
};

// Sorts the slices along an axis into groups of equal ones; NaN equals NaN. Outputs: each group's
// first slice, each slice's group, and each group's size.
struct Unique final : Dynamic {
  Unique(int64_t along, bool ascending) : axis(along), sorted(ascending) {}
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

  int64_t axis;
  bool sorted;  // or else the groups are in the order of their first slices
};

}  // namespace rush::ops
