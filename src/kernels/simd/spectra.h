#pragma once

// Fourier transforms of several frames at once. Each lane has a frame, so no value changes lanes,
// and a frame's spectrum does not depend on its neighbours.

#include "kernels/media_kernels.h"
#include "kernels/simd/common.h"

namespace rush::kernels::simd {

template <class V>
struct Complex {
  V re;
  V im;

  RUSH_INLINE static Complex load(const float* rows, int64_t index) {
    rows += 2 * index * V::kLanes;
    return {V::load(rows, kAll), V::load(rows + V::kLanes, kAll)};
  }
  RUSH_INLINE static Complex splat(const float* pairs, int64_t index) {
    return {V::splat(pairs[2 * index]), V::splat(pairs[2 * index + 1])};
  }
  RUSH_INLINE void store(float* rows, int64_t index) const {
    rows += 2 * index * V::kLanes;
    re.store(rows, kAll);
    im.store(rows + V::kLanes, kAll);
  }

  RUSH_INLINE Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
  RUSH_INLINE Complex operator-(Complex b) const { return {re - b.re, im - b.im}; }
  RUSH_INLINE Complex operator*(float b) const { return {re * V::splat(b), im * V::splat(b)}; }
  RUSH_INLINE Complex operator*(Complex b) const {
    return {re * b.re - im * b.im, fma(re, b.im, im * b.re)};
  }
  RUSH_INLINE Complex plus_i(Complex b) const { return {re - b.im, im + b.re}; }
  RUSH_INLINE Complex minus_i(Complex b) const { return {re + b.im, im - b.re}; }
  RUSH_INLINE Complex conjugate() const { return {re, V::splat(0) - im}; }
};

// The transform of so few points.
template <class V, int Radix>
RUSH_INLINE void butterfly(Complex<V> (&x)[Radix]) {
  using C = Complex<V>;
  const C first = x[0];
  if constexpr (Radix == 2) {
    x[0] = first + x[1];
    x[1] = first - x[1];
  } else if constexpr (Radix == 3) {
    const C both = x[1] + x[2];
    const C even = first - both * 0.5F;
    const C odd = (x[1] - x[2]) * 0.866025404F;
    x[0] = first + both;
    x[1] = even.minus_i(odd);
    x[2] = even.plus_i(odd);
  } else if constexpr (Radix == 4) {
    const C sums[] = {first + x[2], x[1] + x[3]};
    const C gaps[] = {first - x[2], x[1] - x[3]};
    x[0] = sums[0] + sums[1];
    x[1] = gaps[0].minus_i(gaps[1]);
    x[2] = sums[0] - sums[1];
    x[3] = gaps[0].plus_i(gaps[1]);
  } else {
    // Of a fifth of a turn, and of two.
    constexpr float kCos[] = {0.309016994F, -0.809016994F};
    constexpr float kSin[] = {0.951056516F, 0.587785252F};
    const C sums[] = {x[1] + x[4], x[2] + x[3]};
    const C gaps[] = {x[1] - x[4], x[2] - x[3]};
    x[0] = first + sums[0] + sums[1];
    RUSH_UNROLL for (int k = 0; k < 2; ++k) {
      const C even = first + sums[0] * kCos[k] + sums[1] * kCos[1 - k];
      const C odd = gaps[0] * kSin[k] + gaps[1] * (k == 0 ? kSin[1] : -kSin[0]);
      x[1 + k] = even.minus_i(odd);
      x[4 - k] = even.plus_i(odd);
    }
  }
}

// One of Stockham's passes: `stride` interleaved transforms become Radix times as many shorter
// ones.
template <class V, int Radix>
RUSH_KERNEL void split_transforms(const FrameSpectra& job, int64_t stride, const float* from,
                                  float* to) {
  const int64_t parts = job.length / 2 / stride / Radix;
  for (int64_t part = 0; part < parts; ++part) {
    Complex<V> turns[Radix];
    RUSH_UNROLL for (int k = 1; k < Radix; ++k) {
      turns[k] = Complex<V>::splat(job.turns, 2 * stride * part * k);
    }
    for (int64_t i = 0; i < stride; ++i) {
      Complex<V> x[Radix];
      RUSH_UNROLL for (int k = 0; k < Radix; ++k) {
        x[k] = Complex<V>::load(from, i + stride * (part + k * parts));
      }
      butterfly(x);
      RUSH_UNROLL for (int k = 0; k < Radix; ++k) {
        (k == 0 ? x[0] : x[k] * turns[k]).store(to, i + stride * (Radix * part + k));
      }
    }
  }
}

// Pairs of samples were taken for complex numbers. This parts the spectra of the even and the odd
// ones, and joins them. It may work in place.
template <class V>
RUSH_KERNEL void untangle_spectrum(const FrameSpectra& job, const float* from) {
  using C = Complex<V>;
  const int64_t half = job.length / 2;
  for (int64_t k = 0; 2 * k <= half; ++k) {
    const C low = C::load(from, k) * 0.5F;
    const C high = C::load(from, k == 0 ? 0 : half - k).conjugate() * 0.5F;
    const C even = low + high;
    const C odd = (low - high) * C::splat(job.turns, k);
    even.minus_i(odd).store(job.rows, k);
    even.plus_i(odd).conjugate().store(job.rows, half - k);
  }
}

template <class V>
void frame_spectra(const FrameSpectra& job) {
  float* from = job.rows;
  float* to = job.work;
  for (int64_t i = 0; i < job.length; ++i) {
    float* row = from + i * V::kLanes;
    (V::load(row, kAll) * V::splat(job.window[i])).store(row, kAll);
  }
  for (int64_t stride = 1; stride < job.length / 2;) {
    const int64_t left = job.length / 2 / stride;
    const int radix = left % 4 == 0 ? 4 : left % 2 == 0 ? 2 : left % 3 == 0 ? 3 : 5;
    with_count<4>(radix - 1, [&](auto less) {
      split_transforms<V, decltype(less)::kValue + 1>(job, stride, from, to);
    });
    stride *= radix;
    float* const spent = from;
    from = to;
    to = spent;
  }
  untangle_spectrum<V>(job, from);
}

template <class V>
RUSH_KERNEL void magnitudes(const float* rows, int64_t bins, bool squared, float* output) {
  for (int64_t bin = 0; bin < bins; ++bin) {
    const auto [re, im] = Complex<V>::load(rows, bin);
    const V power = fma(re, re, im * im);
    (squared ? power : sqrt(power)).store(output + bin * V::kLanes, kAll);
  }
}

template <class V>
RUSH_KERNEL float dot(const float* a, const float* b, int64_t count) {
  constexpr int kSums = 4;
  V sums[kSums] = {V::splat(0), V::splat(0), V::splat(0), V::splat(0)};
  for (; count >= kSums * V::kLanes; count -= kSums * V::kLanes) {
    RUSH_UNROLL for (int i = 0; i < kSums; ++i, a += V::kLanes, b += V::kLanes) {
      sums[i] = fma(V::load(a, kAll), V::load(b, kAll), sums[i]);
    }
  }
  for_vectors<V>(count, [&](int64_t i, auto lanes) {
    sums[0] = fma(V::load(a + i, lanes), V::load(b + i, lanes), sums[0]);
  });
  return sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

}  // namespace rush::kernels::simd
