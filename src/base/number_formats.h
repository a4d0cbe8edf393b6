#pragma once

// The element types that C++ lacks: floats of 16 bits or fewer, and integers of 4 and 2 bits.

#include <bit>
#include <cstdint>

#include "base/dtype.h"

namespace rush {

// float32 holds every value of each of these types exactly.
bool is_narrow(DType dtype);

// What becomes of a number that an 8-bit float cannot hold.
struct Narrowing {
  enum class Rounding : uint8_t { kUp, kDown, kNearest };

  // One out of range becomes the nearest in range, rather than infinity or NaN.
  bool saturate = true;
  // To e8m0, which holds only powers of two. The other types round to nearest, ties to even.
  Rounding rounding = Rounding::kUp;
};

struct IntegerRange {
  // Of an integer type of 16 bits or fewer.
  explicit IntegerRange(DType dtype);

  uint32_t mask;  // of the bits that hold the value
  float lowest;
  float highest;
};

// Bits above the type's own are ignored.
float decode_narrow(DType dtype, uint16_t bits);
// For the floats of 8 bits or fewer. Those without NaN give their largest value for it.
uint8_t encode_small_float(DType dtype, float value, const Narrowing& narrowing);

// The conversions of 16-bit floats have no branches, so that loops over them vectorise.

inline uint32_t select_bits(bool condition, uint32_t yes, uint32_t no) {
  return no ^ ((yes ^ no) & (0U - static_cast<uint32_t>(condition)));
}

inline float decode_float16(uint16_t bits) {
  constexpr uint32_t kRebias = (127U - 15) << 23U;
  const int32_t size = bits & 0x7fff;
  const uint32_t rebias = select_bits(size >= 0x7c00, 2 * kRebias, kRebias);
  const uint32_t normal = (static_cast<uint32_t>(size) << 13U) + rebias;
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(size) * 0x1p-24F);
  const uint32_t sign = (bits & 0x8000U) << 16U;
  return std::bit_cast<float>(sign | select_bits(size < 0x400, subnormal, normal));
}

inline uint16_t encode_float16(float value) {
  constexpr uint32_t kRebias = (127U - 15) << 23U;
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t size = bits & 0x7fffffffU;
  const auto below = [size](float bound) {
    return static_cast<int32_t>(size) < std::bit_cast<int32_t>(bound);
  };
  const uint32_t normal = (size - kRebias + 0xfffU + (size >> 13U & 1U)) >> 13U;
  // A float32 beside 0.5 has float16's smallest step, so the addition does the rounding.
  const uint32_t subnormal =
      std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const uint32_t finite = select_bits(below(0x1p-14F), subnormal, normal);
  const uint32_t special = select_bits(value != value, 0x7e00, 0x7c00);
  return static_cast<uint16_t>((bits >> 16U & 0x8000U) |
                               select_bits(below(0x1p16F), finite, special));
}

inline float decode_bfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16U); }

inline uint16_t encode_bfloat16(float value) {
  constexpr uint32_t kQuiet = 1U << 22U;
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = bits + 0x7fffU + (bits >> 16U & 1U);
  return static_cast<uint16_t>(select_bits(value != value, bits | kQuiet, rounded) >> 16U);
}

}  // namespace rush
