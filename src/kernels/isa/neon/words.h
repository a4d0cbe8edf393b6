#pragma once

// The vector of words that simd/blocks.h takes, for Arm64 with or without dot products.

#include "kernels/isa/neon/vector.h"
#include "kernels/simd/blocks.h"

namespace rush::kernels {
namespace {

struct NeonWords {
  using Floats = Neon;
  static constexpr int kDotRows = 4;
  // Both factors of a product are signed.
  static constexpr int kByteCentre = 128;

  int32x4_t raw;

  static NeonWords splat(uint32_t x) { return {vreinterpretq_s32_u32(vdupq_n_u32(x))}; }
  static NeonWords load(const uint32_t* from) { return {vreinterpretq_s32_u32(vld1q_u32(from))}; }
  friend NeonWords operator&(NeonWords a, NeonWords b) { return {vandq_s32(a.raw, b.raw)}; }
  friend NeonWords operator|(NeonWords a, NeonWords b) { return {vorrq_s32(a.raw, b.raw)}; }
  friend NeonWords operator>>(NeonWords a, int bits) {
    return {vreinterpretq_s32_u32(vreinterpretq_u32_s32(a.raw) >> bits)};
  }

  Neon as_floats() const { return {vreinterpretq_f32_s32(raw)}; }
  Neon to_floats() const { return {vcvtq_f32_s32(raw)}; }
  static NeonWords rounded(Neon x) { return {vcvtnq_s32_f32(x.raw)}; }
  static Neon load_bytes(const uint8_t* from) {
    const uint8x8_t bytes = vcreate_u8(simd::four_bytes(reinterpret_cast<const int8_t*>(from)));
    return {vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(bytes))))};
  }
  static Neon load_halves(const uint16_t* from) {
    return {vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)))};
  }
  void store_bytes(int8_t* to) const {
    const int16x4_t shorts = vmovn_s32(raw);
    const int8x8_t bytes = vmovn_s16(vcombine_s16(shorts, shorts));
    std::memcpy(to, &bytes, Neon::kLanes);
  }

  static Neon max_bits(Neon a, Neon b) {
    return NeonWords{vmaxq_s32(vreinterpretq_s32_f32(a.raw), vreinterpretq_s32_f32(b.raw))}
        .as_floats();
  }
  static float largest(Neon x) { return vmaxvq_f32(x.raw); }

  int8x16_t low_nibbles() const { return vandq_s8(vreinterpretq_s8_s32(raw), vdupq_n_s8(0x0f)); }
  int8x16_t high_nibbles() const {
    return vreinterpretq_s8_u8(vshrq_n_u8(vreinterpretq_u8_s32(raw), 4));
  }
  int8x16_t centred_bytes() const { return veorq_s8(vreinterpretq_s8_s32(raw), vdupq_n_s8(-128)); }
  static int8x16_t repeated(const int8_t* x) {
    return vreinterpretq_s8_s32(splat(simd::four_bytes(x)).raw);
  }

#if defined(__ARM_FEATURE_DOTPROD)
  void add_nibble_dots(NeonWords codes, const int8_t* x) {
    const int8x8_t eight = vld1_s8(x);
    raw = vdotq_lane_s32(raw, codes.low_nibbles(), eight, 0);
    raw = vdotq_lane_s32(raw, codes.high_nibbles(), eight, 1);
  }
  void add_byte_dots(NeonWords codes, const int8_t* x) {
    raw = vdotq_s32(raw, codes.centred_bytes(), repeated(x));
  }
#else
  // Two products fit in 16 bits, since no activation is -128.
  void add_products(int16x8_t first_lanes, int16x8_t last_lanes) {
    raw = vpadalq_s16(raw, vpaddq_s16(first_lanes, last_lanes));
  }
  void add_nibble_dots(NeonWords codes, const int8_t* x) {
    const int8x16_t low = codes.low_nibbles();
    const int8x16_t high = codes.high_nibbles();
    const int8x16_t early = repeated(x);
    const int8x16_t late = repeated(x + 4);
    add_products(vmlal_s8(vmull_s8(vget_low_s8(low), vget_low_s8(early)), vget_low_s8(high),
                          vget_low_s8(late)),
                 vmlal_high_s8(vmull_high_s8(low, early), high, late));
  }
  void add_byte_dots(NeonWords codes, const int8_t* x) {
    const int8x16_t bytes = codes.centred_bytes();
    const int8x16_t four = repeated(x);
    add_products(vmull_s8(vget_low_s8(bytes), vget_low_s8(four)), vmull_high_s8(bytes, four));
  }
#endif
};

}  // namespace
}  // namespace rush::kernels
