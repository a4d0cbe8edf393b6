#pragma once

#include <cstdint>
#include <string>

#include "base/value.h"

namespace rush::tools {

// How a value stands to the one expected.
struct Comparison {
  // Where kinds, shapes or strings differ: "[1,3] against [1,4]".
  std::string mismatch;
  int64_t count = 0;
  int64_t wrong = 0;
  // Of the largest error among the wrong elements, or else among all. In a sequence, the index
  // begins with the item's. A NaN or an infinity on one side alone is an infinite error.
  Dims index;
  double actual = 0;
  double expected = 0;
  double error = 0;
  // The most that any element took of its allowance.
  double strain = 0;

  bool agrees() const { return mismatch.empty() && wrong == 0; }
};

// What rounding may do to a model that computes in this type.
double default_tolerance(DType dtype);

// Compares values item by item, in their order. A float may be off by `tolerance` times the sum of
// the expected element's size and the root mean square of its tensor; anything else must be equal.
// The numbers' types need not be the same.
Comparison compare(const Value& actual, const Value& expected, double tolerance);

// The elements that are NaN count as wrong, and the index is that of the first.
Comparison find_nan(const Value& value);

}  // namespace rush::tools
