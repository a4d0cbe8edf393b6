#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <random>
#include <vector>

#include "base/tensor.h"

namespace rush::test {

// Gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  // Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  Dims shape(int64_t rank, int64_t largest);
  Dims permutation(size_t rank);

  // Dense floats in [-1, 1] that end where an unreadable page begins, so that an overrun crashes.
  Tensor tensor(const Dims& shape);
  // The same with the axes in `order`, and `gap` unused elements after each innermost run.
  Tensor tensor(const Dims& shape, DimSpan order, int64_t gap);
  Tensor tensor_in_any_layout(const Dims& shape);
  // Any bytes of int8 or uint8, which also end at an unreadable page.
  Tensor codes(DType dtype, const Dims& shape, DimSpan order);
  Tensor codes(DType dtype, const Dims& shape) {
    return codes(dtype, shape, row_major_order(shape.size()));
  }

 private:
  std::mt19937 engine_;
};

void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit);
// An index broadcasts: it may be longer than the tensor's rank, and is 0 on an axis of size 1.
float& at(const Tensor& tensor, DimSpan index);
Tensor tabulate(const Dims& shape, const std::function<double(const Dims&)>& element);
Tensor floats(std::initializer_list<float> values, Dims shape = {});

// Within `tolerance` of the larger of 1 and the largest expected magnitude. NaN matches NaN.
testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected,
                                  double tolerance = 1e-5);
inline testing::AssertionResult is_identical(const Tensor& actual, const Tensor& expected) {
  return is_close(actual, expected, 0);
}

}  // namespace rush::test
