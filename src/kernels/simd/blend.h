#pragma once

// Weighted sums of a few runs: one pass of a separable resize.

#include "kernels/simd/common.h"

namespace rush::kernels::simd {

// Runs of one element, as along a mask's rows. Taps is 0 where the count is known only at run time.
template <class V, int Taps>
RUSH_KERNEL void blend_elements(const Blend& blend) {
  const Blend job = blend;
  const int64_t taps = Taps > 0 ? Taps : job.taps;
  RUSH_UNROLL_FOUR for (int64_t i = 0; i < job.count; ++i) {
    const ptrdiff_t* offsets = job.offsets + i * taps;
    const float* weights = job.weights + i * taps;
    float value = job.input[offsets[0]] * weights[0];
    for (int64_t t = 1; t < taps; ++t) value += job.input[offsets[t]] * weights[t];
    job.output[i * job.output_stride] = value;
  }
}

template <class V, int Taps>
RUSH_KERNEL void blend_runs(const Blend& blend) {
  const Blend job = blend;
  const int64_t taps = Taps > 0 ? Taps : job.taps;
  // Stores to memory that is not in cache would otherwise wait for one another.
  const ptrdiff_t ahead = job.output_stride * (512 / (job.length + 1) + 1);
  for (int64_t i = 0; i < job.count; ++i) {
    const ptrdiff_t* offsets = job.offsets + i * taps;
    const float* weights = job.weights + i * taps;
    float* output = job.output + i * job.output_stride;
    // The first two taps are held in registers; the output may alias anything else.
    const float* first = job.input + offsets[0];
    const float* second = job.input + offsets[taps > 1 ? 1 : 0];
    const V first_weight = V::splat(weights[0]);
    const V second_weight = V::splat(weights[taps > 1 ? 1 : 0]);
    for_vectors<V>(job.length, [&](int64_t k, auto lanes) {
      V value = V::load(first + k, lanes) * first_weight;
      if (taps > 1) value = fma(V::load(second + k, lanes), second_weight, value);
      for (int64_t t = 2; t < taps; ++t) {
        value = fma(V::load(job.input + offsets[t] + k, lanes), V::splat(weights[t]), value);
      }
      RUSH_PREFETCH(output + k + ahead);
      value.store(output + k, lanes);
    });
  }
}

template <class V>
void blend(const Blend& job) {
  const auto with_taps = [&](auto taps) {
    constexpr int kTaps = decltype(taps)::kValue;
    job.length == 1 ? blend_elements<V, kTaps>(job) : blend_runs<V, kTaps>(job);
  };
  job.taps <= 2 ? with_count<2>(job.taps, with_taps) : with_taps(Count<0>{});
}

}  // namespace rush::kernels::simd
