#pragma once

// Variances come from a second pass over the centred values: the one-pass formula loses every
// digit when the mean is large.

#include <cmath>

#include "kernels/simd/elementwise.h"
#include "kernels/simd/reduce.h"

namespace rush::kernels::simd {

template <class V>
using Sum = Reducer<V, Reduction::kSum>;

template <class V>
RUSH_KERNEL void column_moments(const Rows& input, float* means, float* squares) {
  const V count = V::splat(static_cast<float>(input.rows));
  for_vectors<V>(input.columns, [&](int64_t column, auto lanes) {
    const auto at = [&](int64_t row) {
      return V::load(input.data + row * input.stride + column, lanes);
    };
    const V mean = Sum<V>::fold(input.rows, at) / count;
    const V square = Sum<V>::fold(input.rows, [&](int64_t row) {
      const V centred = at(row) - mean;
      return centred * centred;
    });
    mean.store(means + column, lanes);
    square.store(squares + column, lanes);
  });
}

template <class V>
RUSH_KERNEL void scale_shift(const ScaleShift& arguments) {
  const ScaleShift job = arguments;
  for (int64_t row = 0; row < job.input.rows; ++row) {
    const float* input = job.input.data + row * job.input.stride;
    float* output = job.output + row * job.output_stride;
    for_vectors<V>(job.input.columns, [&](int64_t i, auto lanes) {
      const V centred = V::load(input + i, lanes) - V::load(job.centre + i, lanes);
      V value[] = {fma(centred, V::load(job.scale + i, lanes), V::load(job.shift + i, lanes))};
      finish(value, job.epilogue, job.residual != nullptr,
             [&](int) { return V::load(job.residual + row * job.residual_stride + i, lanes); });
      value[0].store(output + i, lanes);
    });
  }
  if (job.epilogue.last.function == Function::kIdentity) return;
  const Plane::Operand result = {job.output, job.output_stride, 1};
  activate<V>({{result, result, {}, {}}, job.input.rows, job.input.columns}, job.epilogue.last);
}

// The logarithm sums the largest elements' ones apart, where they cannot swallow a tiny rest.
template <class V>
RUSH_KERNEL void softmax(const Rows& input, bool logarithm, float* output) {
  const int64_t size = input.columns;
  for (int64_t row = 0; row < input.rows; ++row, output += size) {
    const float* x = input.data + row * input.stride;
    const auto at = [&](int64_t i, auto lanes) { return V::load(x + i, lanes); };
    const V largest = Reducer<V, Reduction::kMax>::fold_row(size, at);
    const V total = Sum<V>::fold_row(size, [&](int64_t i, auto lanes) {
      const V shifted = fill_rest(at(i, lanes) - largest, lanes, V::splat(0));
      const V e = exp_of_negative(shifted);
      (logarithm ? shifted : e).store(output + i, lanes);
      return logarithm ? if_less(shifted, V::splat(0), e, shifted) : e;
    });
    float first = 0;
    total.store(&first, 1);
    float ones = 0;
    if (logarithm) {
      Sum<V>::fold_row(size, [&](int64_t i, auto lanes) {
        return if_less(V::load(output + i, lanes), V::splat(0), V::splat(0), V::splat(1));
      }).store(&ones, 1);
    }
    const V scale = V::splat(logarithm ? 1 : 1 / first);
    const V shift = V::splat(logarithm ? -log1pf(first + (ones - 1)) : 0);
    for_vectors<V>(size, [&](int64_t i, auto lanes) {
      fma(V::load(output + i, lanes), scale, shift).store(output + i, lanes);
    });
  }
}

template <class V>
RUSH_KERNEL void layer_norm(const Rows& input, const RowNorm& norm, float* output) {
  const float* const scale = norm.scale;
  const float* const shift = norm.shift;
  const int64_t size = input.columns;
  const V count = V::splat(static_cast<float>(size));
  for (int64_t row = 0; row < input.rows; ++row, output += size) {
    const float* x = input.data + row * input.stride;
    const auto at = [&](int64_t i, auto lanes) { return V::load(x + i, lanes); };
    const V mean = norm.centred ? Sum<V>::fold_row(size, at) / count : V::splat(0);
    const V squares = Sum<V>::fold_row(size, [&](int64_t i, auto lanes) {
      const V centred = at(i, lanes) - mean;
      return centred * centred;
    });
    const V inverse = V::splat(1) / sqrt(squares / count + V::splat(norm.epsilon));
    for_vectors<V>(size, [&](int64_t i, auto lanes) {
      const V offset = shift != nullptr ? V::load(shift + i, lanes) : V::splat(0);
      fma((at(i, lanes) - mean) * inverse, V::load(scale + i, lanes), offset)
          .store(output + i, lanes);
    });
  }
}

}  // namespace rush::kernels::simd
