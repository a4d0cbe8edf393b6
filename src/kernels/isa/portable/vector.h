#pragma once

// The vector of floats for any processor: plain loops over four lanes, which compilers map to
// whatever vectors the baseline has.

#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/number_formats.h"
#include "kernels/simd/common.h"

namespace rush::kernels {
namespace {

using simd::AllLanes;

struct Portable {
  static constexpr int kLanes = 4;
  static constexpr int kRegisters = 16;
  static constexpr int kTileRows = 2;
  static constexpr int kTileSums = 8;
  static constexpr int kTilePanels = 1;
  static constexpr int kChains = 1;
  static constexpr bool kLaneFma = false;

#if defined(__GNUC__) || defined(__clang__)
  using Raw [[gnu::vector_size(16)]] = float;
  Raw raw;

  friend Portable operator+(Portable a, Portable b) { return {a.raw + b.raw}; }
  friend Portable operator-(Portable a, Portable b) { return {a.raw - b.raw}; }
  friend Portable operator*(Portable a, Portable b) { return {a.raw * b.raw}; }
  friend Portable operator/(Portable a, Portable b) { return {a.raw / b.raw}; }
  friend Portable if_less(Portable a, Portable b, Portable yes, Portable no) {
    return {a.raw < b.raw ? yes.raw : no.raw};
  }
#else
  float raw[kLanes];

  friend Portable operator+(Portable a, Portable b) {
    return each([&](int i) { return a.raw[i] + b.raw[i]; });
  }
  friend Portable operator-(Portable a, Portable b) {
    return each([&](int i) { return a.raw[i] - b.raw[i]; });
  }
  friend Portable operator*(Portable a, Portable b) {
    return each([&](int i) { return a.raw[i] * b.raw[i]; });
  }
  friend Portable operator/(Portable a, Portable b) {
    return each([&](int i) { return a.raw[i] / b.raw[i]; });
  }
  friend Portable if_less(Portable a, Portable b, Portable yes, Portable no) {
    return each([&](int i) { return a.raw[i] < b.raw[i] ? yes.raw[i] : no.raw[i]; });
  }
#endif

  template <class Lane>
  static Portable each(const Lane& lane) {
    Portable x{};
    RUSH_UNROLL for (int i = 0; i < kLanes; ++i) x.raw[i] = lane(i);
    return x;
  }

  static Portable splat(float x) {
    return each([x](int) { return x; });
  }
  static Portable load(const float* from, AllLanes /*lanes*/) {
    Portable x{};
    std::memcpy(&x.raw, from, sizeof x.raw);
    return x;
  }
  static Portable load(const float* from, int lanes) {
    return each([&](int i) { return i < lanes ? from[i] : 0.F; });
  }
  void store(float* to, AllLanes /*lanes*/) const { std::memcpy(to, &raw, sizeof raw); }
  void store(float* to, int lanes) const {
    to[0] = raw[0];
    if (lanes > 1) to[1] = raw[1];
    if (lanes > 2) to[2] = raw[2];
  }

  static Portable load(const uint16_t* from, AllLanes lanes) {
    float values[kLanes];
    // Compilers vectorise this only as a loop.
    RUSH_NO_UNROLL for (int i = 0; i < kLanes; ++i) values[i] = decode_float16(from[i]);
    return load(values, lanes);
  }
  void store(uint16_t* to, AllLanes /*lanes*/) const {
    for (int i = 0; i < kLanes; ++i) to[i] = encode_float16(raw[i]);
  }
  // Adding 2^13 times a number's power of two pushes out the bits that float16 lacks.
  friend Portable round_to_half(Portable x) {
    const Portable size = abs(x);
    const Portable power = each([&](int i) {
      return std::bit_cast<float>(std::bit_cast<uint32_t>(float{size.raw[i]}) & 0x7f800000U);
    });
    const Portable lever = max(power, splat(0x1p-14F)) * splat(0x1p13F);
    const Portable rounded = size + lever - lever;
    return copy_sign(if_less(splat(65519.996F), size, splat(simd::kInfinity), rounded), x);
  }

  friend Portable fma(Portable a, Portable b, Portable c) { return a * b + c; }
  void add_product(Portable a, Portable b) { *this = fma(a, b, *this); }
  friend Portable sqrt(Portable x) {
    return each([&](int i) { return std::sqrt(x.raw[i]); });
  }
  friend Portable abs(Portable x) {
    return each([&](int i) { return std::abs(x.raw[i]); });
  }
  friend Portable max(Portable a, Portable b) { return if_less(b, a, a, b); }
  friend Portable min(Portable a, Portable b) { return if_less(a, b, a, b); }
  // Where `a` is NaN or infinite in the winning direction, it is the answer unless `b` is NaN too.
  friend Portable max_nan(Portable a, Portable b) {
    return if_less(a, splat(simd::kInfinity), max(a, b), a + abs(b));
  }
  friend Portable min_nan(Portable a, Portable b) {
    return if_less(splat(-simd::kInfinity), a, min(a, b), a - abs(b));
  }
  // Adding 1.5 * 2^23 pushes the fraction out of a float.
  friend Portable round(Portable x) { return x + splat(12582912.F) - splat(12582912.F); }
  friend Portable pow2(Portable power) {
    const Portable biased = power + splat(12582912.F + 127);
    return each([&](int i) {
      return std::bit_cast<float>(std::bit_cast<uint32_t>(float{biased.raw[i]}) << 23U);
    });
  }
  friend Portable copy_sign(Portable size, Portable sign) {
    return each([&](int i) { return std::copysign(size.raw[i], sign.raw[i]); });
  }
  friend float sum(Portable x) { return (x.raw[0] + x.raw[1]) + (x.raw[2] + x.raw[3]); }

  static void transpose(Portable (&rows)[kLanes]) {
    const Portable old[] = {rows[0], rows[1], rows[2], rows[3]};
    RUSH_UNROLL for (int row = 0; row < kLanes; ++row) {
      rows[row] = each([&](int i) { return old[i].raw[row]; });
    }
  }
};

}  // namespace
}  // namespace rush::kernels
