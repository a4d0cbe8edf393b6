#pragma once

// The vector of floats for Arm64, and for Arm32 with NEON.

#include <arm_neon.h>

#include "kernels/simd/common.h"

#if !defined(__aarch64__)
#include "base/number_formats.h"
#include "kernels/isa/neon/armv7.h"
#endif

namespace rush::kernels {
namespace {

using simd::AllLanes;

struct Neon {
  static constexpr int kLanes = 4;
#if defined(__aarch64__)
  static constexpr int kRegisters = 32;
  // For 20 sums, 5 rows and 4 weights.
  static constexpr int kTileRows = 5;
  static constexpr int kChains = 4;
#else
  static constexpr int kRegisters = 16;
  // For 12 sums, 3 rows and a weight.
  static constexpr int kTileRows = 3;
  static constexpr int kChains = 2;
#endif
  static constexpr int kTileSums = kTileRows * kPanel / kLanes;
  static constexpr int kTilePanels = 1;
  static constexpr bool kLaneFma = true;

  float32x4_t raw;

  static Neon splat(float x) { return {vdupq_n_f32(x)}; }
  static Neon load(const float* from, AllLanes /*lanes*/) { return {vld1q_f32(from)}; }
  static Neon load(const float* from, int lanes) {
    float32x4_t x = vld1q_lane_f32(from, vdupq_n_f32(0), 0);
    if (lanes > 1) x = vld1q_lane_f32(from + 1, x, 1);
    if (lanes > 2) x = vld1q_lane_f32(from + 2, x, 2);
    return {x};
  }
  void store(float* to, AllLanes /*lanes*/) const { vst1q_f32(to, raw); }
  void store(float* to, int lanes) const {
    vst1q_lane_f32(to, raw, 0);
    if (lanes > 1) vst1q_lane_f32(to + 1, raw, 1);
    if (lanes > 2) vst1q_lane_f32(to + 2, raw, 2);
  }

#if defined(__aarch64__)
  static Neon load(const uint16_t* from, AllLanes /*lanes*/) {
    return {vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)))};
  }
  void store(uint16_t* to, AllLanes /*lanes*/) const {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(raw)));
  }
  friend Neon round_to_half(Neon x) { return {vcvt_f32_f16(vcvt_f16_f32(x.raw))}; }

  friend Neon fma(Neon a, Neon b, Neon c) { return {vfmaq_f32(c.raw, a.raw, b.raw)}; }
  template <int Lane>
  void add_lane_product(Neon a, Neon b) {
    raw = vfmaq_laneq_f32(raw, b.raw, a.raw, Lane);
  }
#else
  // Neither float16 nor a fused multiply-add can be counted on.
  friend Neon round_to_half(Neon x) {
    for (int i = 0; i < kLanes; ++i) x.raw[i] = decode_float16(encode_float16(x.raw[i]));
    return x;
  }

  friend Neon fma(Neon a, Neon b, Neon c) { return {vmlaq_f32(c.raw, a.raw, b.raw)}; }
  template <int Lane>
  void add_lane_product(Neon a, Neon b) {
    // Given the intrinsic, Clang hoists a whole step's loads, and spills most of the sums.
    __asm__ volatile("vmla.f32 %q0, %q1, %P2[%c3]"
                     : "+w"(raw)
                     : "w"(b.raw), "t"(Lane < 2 ? vget_low_f32(a.raw) : vget_high_f32(a.raw)),
                       "i"(Lane % 2));
  }
#endif

  friend Neon operator+(Neon a, Neon b) { return {vaddq_f32(a.raw, b.raw)}; }
  friend Neon operator-(Neon a, Neon b) { return {vsubq_f32(a.raw, b.raw)}; }
  friend Neon operator*(Neon a, Neon b) { return {vmulq_f32(a.raw, b.raw)}; }
  friend Neon operator/(Neon a, Neon b) { return {vdivq_f32(a.raw, b.raw)}; }
  void add_product(Neon a, Neon b) {
#if defined(__aarch64__) && defined(__GNUC__) && !defined(__clang__)
    // Given the intrinsic, GCC moves an unrolled tile's sums from register to register.
    __asm__ volatile("fmla %0.4s, %1.4s, %2.4s" : "+w"(raw) : "w"(a.raw), "w"(b.raw));
#else
    *this = fma(a, b, *this);
#endif
  }
  friend Neon sqrt(Neon x) { return {vsqrtq_f32(x.raw)}; }
  friend Neon abs(Neon x) { return {vabsq_f32(x.raw)}; }
  friend Neon max(Neon a, Neon b) { return {vmaxq_f32(a.raw, b.raw)}; }
  friend Neon min(Neon a, Neon b) { return {vminq_f32(a.raw, b.raw)}; }
  friend Neon max_nan(Neon a, Neon b) { return max(a, b); }
  friend Neon min_nan(Neon a, Neon b) { return min(a, b); }
  friend Neon round(Neon x) { return {vrndnq_f32(x.raw)}; }
  friend Neon pow2(Neon power) {
    return {vreinterpretq_f32_s32(vshlq_n_s32(vcvtq_s32_f32((power + splat(127)).raw), 23))};
  }
  friend Neon copy_sign(Neon size, Neon sign) {
    return {vbslq_f32(vdupq_n_u32(0x80000000U), sign.raw, size.raw)};
  }
  friend Neon if_less(Neon a, Neon b, Neon yes, Neon no) {
    return {vbslq_f32(vcltq_f32(a.raw, b.raw), yes.raw, no.raw)};
  }
  friend float sum(Neon x) { return vaddvq_f32(x.raw); }

  static void transpose(Neon (&rows)[kLanes]) {
    const float32x4x2_t even = vzipq_f32(rows[0].raw, rows[2].raw);
    const float32x4x2_t odd = vzipq_f32(rows[1].raw, rows[3].raw);
    RUSH_UNROLL for (int i = 0; i < 2; ++i) {
      rows[2 * i].raw = vzip1q_f32(even.val[i], odd.val[i]);
      rows[2 * i + 1].raw = vzip2q_f32(even.val[i], odd.val[i]);
    }
  }
};

}  // namespace
}  // namespace rush::kernels
