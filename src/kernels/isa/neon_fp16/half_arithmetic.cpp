#if defined(__aarch64__)

#include "kernels/simd/half_arithmetic.h"

#include "kernels/isa/neon/vector.h"

namespace rush::kernels {
namespace {

// The vector of halves for Armv8.2.
struct NeonHalves {
  using Floats = Neon;
  static constexpr int kLanes = 8;
  // 16 sums, 8 rows and a few weights fit the 32 registers.
  static constexpr int kTileRows = 8;
  static constexpr int kTileSums = 16;
  static constexpr int kTilePanels = 1;

  float16x8_t raw;

  static NeonHalves splat(float x) { return {vdupq_n_f16(static_cast<float16_t>(x))}; }
  static NeonHalves broadcast(const uint16_t* from) {
    return {vreinterpretq_f16_u16(vld1q_dup_u16(from))};
  }
  static NeonHalves load(const uint16_t* from, AllLanes /*lanes*/) {
    return {vreinterpretq_f16_u16(vld1q_u16(from))};
  }
  static NeonHalves load(const float* from, AllLanes /*lanes*/) {
    return {vcvt_high_f16_f32(vcvt_f16_f32(vld1q_f32(from)), vld1q_f32(from + 4))};
  }
  void store(uint16_t* to, AllLanes /*lanes*/) const { vst1q_u16(to, bits()); }
  Neon widened(int upper) const {
    return {upper != 0 ? vcvt_high_f32_f16(raw) : vcvt_f32_f16(vget_low_f16(raw))};
  }

  friend NeonHalves fma(NeonHalves a, NeonHalves b, NeonHalves c) {
    return {vfmaq_f16(c.raw, a.raw, b.raw)};
  }
  void add_product(NeonHalves a, NeonHalves b) { *this = fma(a, b, *this); }
  // A lane of halves can come only from the lower registers, which GCC would give to the sums.
  static void make_room_for_lanes() {
#if defined(__GNUC__) && !defined(__clang__)
    // clang-format off
    __asm__ volatile("" ::: "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10",
                     "v11", "v12", "v13", "v14", "v15");
    // clang-format on
#endif
  }
  template <int Lane>
  void add_lane_product(NeonHalves a, NeonHalves b) {
#if defined(__GNUC__) && !defined(__clang__)
    // Given the intrinsic, GCC copies each lane into a register of its own, and spills.
    __asm__ volatile("fmla %0.8h, %1.8h, %2.h[%3]" : "+w"(raw) : "w"(b.raw), "x"(a.raw), "i"(Lane));
#else
    raw = vfmaq_laneq_f16(raw, b.raw, a.raw, Lane);
#endif
  }
  friend NeonHalves max(NeonHalves a, NeonHalves b) { return {vmaxq_f16(a.raw, b.raw)}; }
  friend NeonHalves min(NeonHalves a, NeonHalves b) { return {vminq_f16(a.raw, b.raw)}; }

  // Without their signs, halves are in the order of their bits.
  friend NeonHalves largest_size(NeonHalves a, NeonHalves b) {
    const NeonHalves size{vabsq_f16(b.raw)};
    return {vreinterpretq_f16_u16(vmaxq_u16(a.bits(), size.bits()))};
  }
  friend uint16_t largest_lane(NeonHalves x) { return vmaxvq_u16(x.bits()); }

  uint16x8_t bits() const { return vreinterpretq_u16_f16(raw); }
};

}  // namespace

constinit const HalfArithmetic kNeonHalfArithmetic = simd::make_half_arithmetic<NeonHalves>();

}  // namespace rush::kernels

#endif
