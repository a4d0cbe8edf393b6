#pragma once

// What Arm32's NEON lacks of the Arm64 instructions that this folder uses, under their own names.
// Its vectors also take subnormal numbers for zero.

#include <arm_neon.h>

#include "kernels/hints.h"

namespace rush::kernels {
namespace {

// NOLINTBEGIN(readability-identifier-naming)

// By lanes, since the vector instructions only estimate.
RUSH_INLINE float32x4_t vdivq_f32(float32x4_t a, float32x4_t b) {
  return float32x4_t{a[0] / b[0], a[1] / b[1], a[2] / b[2], a[3] / b[3]};
}
RUSH_INLINE float32x4_t vsqrtq_f32(float32x4_t x) {
  return float32x4_t{__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]),
                     __builtin_sqrtf(x[3])};
}

// Adding 2^23 pushes the fraction out of a float, and a larger one has none.
RUSH_INLINE float32x4_t vrndnq_f32(float32x4_t x) {
  const float32x4_t size = vdupq_n_f32(0x1p23F);
  const float32x4_t lever = vbslq_f32(vdupq_n_u32(0x80000000U), x, size);
  return vbslq_f32(vcaltq_f32(x, size), vsubq_f32(vaddq_f32(x, lever), lever), x);
}
RUSH_INLINE int32x4_t vcvtnq_s32_f32(float32x4_t x) { return vcvtq_s32_f32(vrndnq_f32(x)); }
// For a `b` that is a number.
RUSH_INLINE float32x4_t vmaxnmq_f32(float32x4_t a, float32x4_t b) {
  return vbslq_f32(vcgtq_f32(a, b), a, b);
}
RUSH_INLINE float vaddvq_f32(float32x4_t x) {
  const float32x2_t pairs = vpadd_f32(vget_low_f32(x), vget_high_f32(x));
  return vget_lane_f32(vpadd_f32(pairs, pairs), 0);
}
RUSH_INLINE float32x4_t vzip1q_f32(float32x4_t a, float32x4_t b) { return vzipq_f32(a, b).val[0]; }
RUSH_INLINE float32x4_t vzip2q_f32(float32x4_t a, float32x4_t b) { return vzipq_f32(a, b).val[1]; }

RUSH_INLINE int32x4_t vpaddq_s32(int32x4_t a, int32x4_t b) {
  return vcombine_s32(vpadd_s32(vget_low_s32(a), vget_high_s32(a)),
                      vpadd_s32(vget_low_s32(b), vget_high_s32(b)));
}
RUSH_INLINE int16x8_t vmovn_high_s32(int16x4_t low, int32x4_t x) {
  return vcombine_s16(low, vmovn_s32(x));
}
RUSH_INLINE int16x8_t vqmovn_high_s32(int16x4_t low, int32x4_t x) {
  return vcombine_s16(low, vqmovn_s32(x));
}
RUSH_INLINE int32x4_t vmlal_high_s16(int32x4_t sum, int16x8_t a, int16x8_t b) {
  return vmlal_s16(sum, vget_high_s16(a), vget_high_s16(b));
}

// NOLINTEND(readability-identifier-naming)

}  // namespace
}  // namespace rush::kernels
