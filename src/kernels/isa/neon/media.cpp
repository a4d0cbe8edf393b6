#if defined(__ARM_NEON)

#include "kernels/isa/neon/vector.h"
#include "kernels/simd/make_media_kernels.h"

namespace rush::kernels {
namespace {

#if defined(__aarch64__)
struct NeonWindows {
  static Neon pick(const uint8_t* bytes, int count, const int32_t* offsets, int32_t first) {
    uint8x16_t places = vreinterpretq_u8_s32(vsubq_s32(vld1q_s32(offsets), vdupq_n_s32(first)));
    uint8x16_t found = vqtbl1q_u8(vld1q_u8(bytes), places);
    // A place that is not in a window wraps or lies past it, and keeps what it has.
    for (int at = 16; at < 16 * count; at += 16) {
      places = vsubq_u8(places, vdupq_n_u8(16));
      found = vqtbx1q_u8(found, vld1q_u8(bytes + at), places);
    }
    return {vcvtq_f32_u32(vandq_u32(vreinterpretq_u32_u8(found), vdupq_n_u32(0xff)))};
  }
};
#else
using NeonWindows = void;
#endif

}  // namespace

constinit const MediaKernels kNeonMedia = simd::make_media_kernels<Neon, NeonWindows>();

}  // namespace rush::kernels

#endif
