#pragma once

// The vector of floats for x86-64 with AVX2 and FMA.

#include <immintrin.h>

#include "kernels/simd/common.h"

namespace rush::kernels {
namespace {

using simd::AllLanes;

struct Avx2 {
  static constexpr int kLanes = 8;
  static constexpr int kRegisters = 16;
  static constexpr int kTileRows = 6;
  static constexpr int kTileSums = 12;
  static constexpr int kTilePanels = 1;
  static constexpr int kChains = 3;
  static constexpr bool kLaneFma = false;

  __m256 raw;

  static Avx2 splat(float x) { return {_mm256_set1_ps(x)}; }
  static Avx2 load(const float* from, AllLanes /*lanes*/) { return {_mm256_loadu_ps(from)}; }
  static Avx2 load(const float* from, int lanes) {
    const __m256i indices = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return {_mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32(lanes), indices))};
  }
  void store(float* to, AllLanes /*lanes*/) const { _mm256_storeu_ps(to, raw); }
  // In pieces, since masked stores are very slow on AMD's processors.
  void store(float* to, int lanes) const {
    __m128 part = _mm256_castps256_ps128(raw);
    if ((lanes & 4) != 0) {
      _mm_storeu_ps(to, part);
      part = _mm256_extractf128_ps(raw, 1);
      to += 4;
    }
    if ((lanes & 2) != 0) {
      _mm_storeu_si64(to, _mm_castps_si128(part));
      part = _mm_movehl_ps(part, part);
      to += 2;
    }
    if ((lanes & 1) != 0) _mm_store_ss(to, part);
  }

  static Avx2 load(const uint16_t* from, AllLanes /*lanes*/) {
    return {_mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))};
  }
  void store(uint16_t* to, AllLanes /*lanes*/) const {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                     _mm256_cvtps_ph(raw, _MM_FROUND_TO_NEAREST_INT));
  }
  friend Avx2 round_to_half(Avx2 x) {
    return {_mm256_cvtph_ps(_mm256_cvtps_ph(x.raw, _MM_FROUND_TO_NEAREST_INT))};
  }

  friend Avx2 operator+(Avx2 a, Avx2 b) { return {_mm256_add_ps(a.raw, b.raw)}; }
  friend Avx2 operator-(Avx2 a, Avx2 b) { return {_mm256_sub_ps(a.raw, b.raw)}; }
  friend Avx2 operator*(Avx2 a, Avx2 b) { return {_mm256_mul_ps(a.raw, b.raw)}; }
  friend Avx2 operator/(Avx2 a, Avx2 b) { return {_mm256_div_ps(a.raw, b.raw)}; }
  friend Avx2 fma(Avx2 a, Avx2 b, Avx2 c) { return {_mm256_fmadd_ps(a.raw, b.raw, c.raw)}; }
  void add_product(Avx2 a, Avx2 b) {
#if defined(__GNUC__) && !defined(__clang__)
    // Given the intrinsic, GCC reorders and renames an unrolled tile's sums until some spill.
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(raw) : "x"(a.raw), "x"(b.raw));
#else
    *this = fma(a, b, *this);
#endif
  }
  friend Avx2 sqrt(Avx2 x) { return {_mm256_sqrt_ps(x.raw)}; }
  friend Avx2 abs(Avx2 x) { return {_mm256_andnot_ps(_mm256_set1_ps(-0.F), x.raw)}; }
  friend Avx2 max(Avx2 a, Avx2 b) { return {_mm256_max_ps(a.raw, b.raw)}; }
  friend Avx2 min(Avx2 a, Avx2 b) { return {_mm256_min_ps(a.raw, b.raw)}; }
  // The two orders agree but for NaN, whose bits survive the OR, and for the sign of zero.
  friend Avx2 max_nan(Avx2 a, Avx2 b) { return {_mm256_or_ps(max(a, b).raw, max(b, a).raw)}; }
  friend Avx2 min_nan(Avx2 a, Avx2 b) { return {_mm256_or_ps(min(a, b).raw, min(b, a).raw)}; }
  friend Avx2 round(Avx2 x) {
    return {_mm256_round_ps(x.raw, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};
  }
  friend Avx2 pow2(Avx2 power) {
    const __m256i biased = _mm256_cvtps_epi32((power + splat(127)).raw);
    return {_mm256_castsi256_ps(_mm256_slli_epi32(biased, 23))};
  }
  friend Avx2 copy_sign(Avx2 size, Avx2 sign) {
    return {_mm256_or_ps(abs(size).raw, _mm256_and_ps(_mm256_set1_ps(-0.F), sign.raw))};
  }
  friend Avx2 if_less(Avx2 a, Avx2 b, Avx2 yes, Avx2 no) {
    return {_mm256_blendv_ps(no.raw, yes.raw, _mm256_cmp_ps(a.raw, b.raw, _CMP_LT_OQ))};
  }
  friend float sum(Avx2 x) {
    const __m128 four = _mm_add_ps(_mm256_castps256_ps128(x.raw), _mm256_extractf128_ps(x.raw, 1));
    const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
  }

  static void transpose(Avx2 (&rows)[kLanes]) {
    __m256 pairs[kLanes];
    __m256 quads[kLanes];
    RUSH_UNROLL for (int i = 0; i < kLanes; i += 2) {
      pairs[i] = _mm256_unpacklo_ps(rows[i].raw, rows[i + 1].raw);
      pairs[i + 1] = _mm256_unpackhi_ps(rows[i].raw, rows[i + 1].raw);
    }
    RUSH_UNROLL for (int i = 0; i < kLanes; i += 2) {
      const int first = i / 4 * 4 + i % 4 / 2;
      quads[i] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
      quads[i + 1] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0xee);
    }
    RUSH_UNROLL for (int i = 0; i < 4; ++i) {
      rows[i].raw = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
      rows[i + 4].raw = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
  }
};

}  // namespace
}  // namespace rush::kernels
