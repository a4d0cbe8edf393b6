#pragma once

// The vector of floats for x86-64 with AVX-512.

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
  static constexpr int kRegisters = 32;
  static constexpr int kTileRows = 8;
  static constexpr int kTileSums = 24;
  static constexpr int kTilePanels = 4;
  static constexpr int kChains = 4;
  static constexpr bool kLaneFma = false;

  __m512 raw;

  static __mmask16 first(int lanes) { return static_cast<__mmask16>((1U << lanes) - 1); }

  static Avx512 splat(float x) { return {_mm512_set1_ps(x)}; }
  static Avx512 load(const float* from, AllLanes /*lanes*/) { return {_mm512_loadu_ps(from)}; }
  static Avx512 load(const float* from, int lanes) {
    return {_mm512_maskz_loadu_ps(first(lanes), from)};
  }
  void store(float* to, AllLanes /*lanes*/) const { _mm512_storeu_ps(to, raw); }
  void store(float* to, int lanes) const { _mm512_mask_storeu_ps(to, first(lanes), raw); }

  static Avx512 load(const uint16_t* from, AllLanes /*lanes*/) {
    return {_mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)))};
  }
  void store(uint16_t* to, AllLanes /*lanes*/) const {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm512_cvtps_ph(raw, _MM_FROUND_TO_NEAREST_INT));
  }
  friend Avx512 round_to_half(Avx512 x) {
    return {_mm512_cvtph_ps(_mm512_cvtps_ph(x.raw, _MM_FROUND_TO_NEAREST_INT))};
  }

  friend Avx512 operator+(Avx512 a, Avx512 b) { return {_mm512_add_ps(a.raw, b.raw)}; }
  friend Avx512 operator-(Avx512 a, Avx512 b) { return {_mm512_sub_ps(a.raw, b.raw)}; }
  friend Avx512 operator*(Avx512 a, Avx512 b) { return {_mm512_mul_ps(a.raw, b.raw)}; }
  friend Avx512 operator/(Avx512 a, Avx512 b) { return {_mm512_div_ps(a.raw, b.raw)}; }
  friend Avx512 fma(Avx512 a, Avx512 b, Avx512 c) { return {_mm512_fmadd_ps(a.raw, b.raw, c.raw)}; }
  void add_product(Avx512 a, Avx512 b) {
#if defined(__GNUC__) && !defined(__clang__)
    // Given the intrinsic, GCC reorders and renames an unrolled tile's sums until some spill.
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
#else
    *this = fma(a, b, *this);
#endif
  }
  friend Avx512 sqrt(Avx512 x) { return {_mm512_sqrt_ps(x.raw)}; }
  friend Avx512 max(Avx512 a, Avx512 b) { return {_mm512_max_ps(a.raw, b.raw)}; }
  friend Avx512 min(Avx512 a, Avx512 b) { return {_mm512_min_ps(a.raw, b.raw)}; }
  friend Avx512 abs(Avx512 x) { return {_mm512_abs_ps(x.raw)}; }
  // The two orders agree but for NaN, whose bits survive the OR, and for the sign of zero.
  friend Avx512 max_nan(Avx512 a, Avx512 b) { return {_mm512_or_ps(max(a, b).raw, max(b, a).raw)}; }
  friend Avx512 min_nan(Avx512 a, Avx512 b) { return {_mm512_or_ps(min(a, b).raw, min(b, a).raw)}; }
  friend Avx512 round(Avx512 x) {
    return {_mm512_roundscale_ps(x.raw, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};
  }
  friend Avx512 pow2(Avx512 power) { return {_mm512_scalef_ps(splat(1).raw, power.raw)}; }
  friend Avx512 copy_sign(Avx512 size, Avx512 sign) {
    return {_mm512_or_ps(abs(size).raw, _mm512_and_ps(_mm512_set1_ps(-0.F), sign.raw))};
  }
  friend Avx512 if_less(Avx512 a, Avx512 b, Avx512 yes, Avx512 no) {
    return {_mm512_mask_blend_ps(_mm512_cmp_ps_mask(a.raw, b.raw, _CMP_LT_OQ), no.raw, yes.raw)};
  }
  friend float sum(Avx512 x) { return _mm512_reduce_add_ps(x.raw); }

  // Four perfect shuffles of the rows, each of which moves one bit from a column's number to a
  // row's.
  static void transpose(Avx512 (&rows)[kLanes]) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(kLanes / 2));
    RUSH_UNROLL for (int pass = 0; pass < 4; ++pass) {
      __m512 mixed[kLanes];
      RUSH_UNROLL for (int i = 0; i < kLanes; ++i) {
        mixed[i] = _mm512_permutex2var_ps(rows[i / 2].raw, i % 2 == 0 ? low : high,
                                          rows[i / 2 + kLanes / 2].raw);
      }
      RUSH_UNROLL for (int i = 0; i < kLanes; ++i) rows[i].raw = mixed[i];
    }
  }
};

}  // namespace
}  // namespace rush::kernels
