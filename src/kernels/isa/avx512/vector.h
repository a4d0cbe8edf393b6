#pragma once

// The vector of floats for x86-64 with AVX-512: what sums and their epilogues need of one.

#if defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns about the undefined vectors within its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#else
#include <immintrin.h>
#endif

#include "kernels/simd/common.h"

namespace rush::kernels {
namespace {

using simd::AllLanes;

struct Avx512 {
  static constexpr int kLanes = 16;

  __m512 raw;

  static __mmask16 first(int lanes) { return static_cast<__mmask16>((1U << lanes) - 1); }

  static Avx512 splat(float x) { return {_mm512_set1_ps(x)}; }
  static Avx512 load(const float* from, AllLanes /*lanes*/) { return {_mm512_loadu_ps(from)}; }
  static Avx512 load(const float* from, int lanes) {
    return {_mm512_maskz_loadu_ps(first(lanes), from)};
  }
  void store(float* to, AllLanes /*lanes*/) const { _mm512_storeu_ps(to, raw); }
  void store(float* to, int lanes) const { _mm512_mask_storeu_ps(to, first(lanes), raw); }

  friend Avx512 operator+(Avx512 a, Avx512 b) { return {_mm512_add_ps(a.raw, b.raw)}; }
  friend Avx512 operator-(Avx512 a, Avx512 b) { return {_mm512_sub_ps(a.raw, b.raw)}; }
  friend Avx512 operator*(Avx512 a, Avx512 b) { return {_mm512_mul_ps(a.raw, b.raw)}; }
  friend Avx512 operator/(Avx512 a, Avx512 b) { return {_mm512_div_ps(a.raw, b.raw)}; }
  friend Avx512 fma(Avx512 a, Avx512 b, Avx512 c) { return {_mm512_fmadd_ps(a.raw, b.raw, c.raw)}; }
  void add_product(Avx512 a, Avx512 b) { *this = fma(a, b, *this); }
  friend Avx512 max(Avx512 a, Avx512 b) { return {_mm512_max_ps(a.raw, b.raw)}; }
  friend Avx512 min(Avx512 a, Avx512 b) { return {_mm512_min_ps(a.raw, b.raw)}; }
  friend Avx512 abs(Avx512 x) { return {_mm512_abs_ps(x.raw)}; }
  friend float sum(Avx512 x) { return _mm512_reduce_add_ps(x.raw); }
};

}  // namespace
}  // namespace rush::kernels
