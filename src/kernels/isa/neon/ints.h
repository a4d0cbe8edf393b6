#pragma once

// The vector of int32 for NEON.

#include <cstring>

#include "kernels/isa/neon/vector.h"
#include "kernels/simd/integer_sums.h"

namespace rush::kernels {
namespace {

struct NeonInts {
  using Floats = Neon;
  using Code = int8_t;
  static constexpr int kLanes = 4;
  static constexpr int kVectors = 4;
  static constexpr int kTableLanes = 16;

  int32x4_t raw;

  // Four bytes, four times over.
  static int8x16_t repeat_run(const uint8_t* from) {
    int32_t run = 0;
    std::memcpy(&run, from, sizeof run);
    return vreinterpretq_s8_s32(vdupq_n_s32(run));
  }

  static NeonInts splat(int32_t x) { return {vdupq_n_s32(x)}; }
  static NeonInts load(const int32_t* from) { return {vld1q_s32(from)}; }
  template <class Lanes>
  static NeonInts load_codes(const uint8_t* from, Lanes lanes, uint8_t flip) {
    uint8_t spare[kLanes] = {};
    const uint8x16_t run =
        vreinterpretq_u8_s8(repeat_run(simd::readable<NeonInts>(from, lanes, spare)));
    const uint16x8_t shorts = vmovl_u8(veor_u8(vget_low_u8(run), vdup_n_u8(flip)));
    return {vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(shorts)))};
  }
  void store(int32_t* to) const { vst1q_s32(to, raw); }
  Neon to_floats() const { return {vcvtq_f32_s32(raw)}; }
  // As unsigned numbers, for which wrapping around is defined.
  uint32x4_t bits() const { return vreinterpretq_u32_s32(raw); }
  NeonInts operator+(NeonInts b) const { return {vreinterpretq_s32_u32(bits() + b.bits())}; }
  NeonInts operator-(NeonInts b) const { return {vreinterpretq_s32_u32(bits() - b.bits())}; }
  NeonInts operator*(NeonInts b) const { return {vreinterpretq_s32_u32(bits() * b.bits())}; }

  static void look_up(const uint8_t* from, uint8_t* to, const uint8_t* table) {
#if defined(__aarch64__)
    const uint8x16_t codes = vld1q_u8(from);
    uint8x16_t found = vqtbl4q_u8(vld1q_u8_x4(table), codes);
    RUSH_UNROLL for (int first = 64; first < 256; first += 64) {
      found = vqtbx4q_u8(found, vld1q_u8_x4(table + first), vsubq_u8(codes, vdupq_n_u8(first)));
    }
    vst1q_u8(to, found);
#else
    for (int i = 0; i < kTableLanes; ++i) to[i] = table[from[i]];
#endif
  }

  struct Bytes {
    static constexpr int kLanes = 16;

    uint8x16_t raw;

    void raise_to(const uint8_t* from, uint8_t flip) {
      raw = vmaxq_u8(raw, veorq_u8(vld1q_u8(from), vdupq_n_u8(flip)));
    }
    void store(uint8_t* to, uint8_t flip) const { vst1q_u8(to, veorq_u8(raw, vdupq_n_u8(flip))); }
  };

  struct Encoder {
    float32x4_t lowest;
    int16x8_t zero;
    uint8x16_t high, flip;

    explicit Encoder(const CodeRange& range)
        : lowest(vdupq_n_f32(static_cast<float>(range.low - range.zero))),
          zero(vdupq_n_s16(static_cast<int16_t>(range.zero))),
          high(vdupq_n_u8(static_cast<uint8_t>(range.high))),
          flip(vdupq_n_u8(range.flip)) {}

    template <int N>
    void store(uint8_t* to, const Neon* values, int count) const {
      // This maximum takes the number rather than a NaN.
      const auto whole = [&](int n) {
        return vcvtnq_s32_f32(vmaxnmq_f32(values[n < N ? n : N - 1].raw, lowest));
      };
      const auto pair = [&](int n) {
        return vqmovun_s16(vqaddq_s16(vqmovn_high_s32(vqmovn_s32(whole(n)), whole(n + 1)), zero));
      };
      const uint8x16_t codes =
          veorq_u8(vminq_u8(vcombine_u8(pair(0), pair(N > 2 ? 2 : 0)), high), flip);
      if (count == N * kLanes) {
        const uint8x16_t first = codes;
        std::memcpy(to, &first, N * kLanes);
      } else {
        const uint8x16_t spare = codes;
        simd::copy_few_bytes<NeonInts>(to, &spare, count);
      }
    }
  };

  struct Shorts {
    int16x8_t raw;

    static Shorts splat(int32_t x) { return {vdupq_n_s16(static_cast<int16_t>(x))}; }
    static Shorts load(const int32_t* from) {
      return {vmovn_high_s32(vmovn_s32(vld1q_s32(from)), vld1q_s32(from + kLanes))};
    }
    static Shorts weights(const int8_t* from, const Shorts& zeros) {
      return {vsubl_s8(vld1_s8(from), vmovn_s16(zeros.raw))};
    }
    template <class Lanes>
    static Shorts inputs(const uint8_t* from, Lanes lanes, const Shorts& zero) {
      uint8_t spare[2 * kLanes] = {};
      return weights(reinterpret_cast<const int8_t*>(simd::readable<NeonInts>(from, lanes, spare)),
                     zero);
    }
    static void add_product(NeonInts* sums, const Shorts& x, const Shorts& w) {
      sums[0].raw = vmlal_s16(sums[0].raw, vget_low_s16(x.raw), vget_low_s16(w.raw));
      sums[1].raw = vmlal_high_s16(sums[1].raw, x.raw, w.raw);
    }
  };
};

}  // namespace
}  // namespace rush::kernels
