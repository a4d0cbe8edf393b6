#include "base/number_formats.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace rush {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// A sign, an exponent and a mantissa, with subnormals.
struct SmallFloat {
  enum class Specials : uint8_t {
    kIeee,               // the top exponent is infinity's and NaN's
    kNanAtTop,           // the top code of each sign is NaN
    kNanAtNegativeZero,  // and there is one zero
    kNone,
  };

  DType dtype;
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;

  int sign_bit() const { return 1 << (exponent_bits + mantissa_bits); }
  int lowest_exponent() const { return 1 - bias; }
  int largest_code() const {
    if (specials == Specials::kIeee) return sign_bit() - (1 << mantissa_bits) - 1;
    return sign_bit() - (specials == Specials::kNanAtTop ? 2 : 1);
  }
  int nan_code(int sign) const {
    if (specials == Specials::kNone) return largest_code();
    if (specials == Specials::kNanAtNegativeZero) return sign_bit();
    return sign | (sign_bit() - (specials == Specials::kIeee ? 2 : 1));
  }
};

using Specials = SmallFloat::Specials;

constexpr SmallFloat kSmallFloats[] = {
    {DType::kFloat8E4M3, 4, 3, 7, Specials::kNanAtTop},
    {DType::kFloat8E4M3Fnuz, 4, 3, 8, Specials::kNanAtNegativeZero},
    {DType::kFloat8E5M2, 5, 2, 15, Specials::kIeee},
    {DType::kFloat8E5M2Fnuz, 5, 2, 16, Specials::kNanAtNegativeZero},
    {DType::kFloat6E2M3, 2, 3, 1, Specials::kNone},
    {DType::kFloat6E3M2, 3, 2, 3, Specials::kNone},
    {DType::kFloat4E2M1, 2, 1, 1, Specials::kNone},
};

const SmallFloat& format_of(DType dtype) {
  return *std::ranges::find(kSmallFloats, dtype, &SmallFloat::dtype);
}

float decode(const SmallFloat& format, int bits) {
  const bool negative = (bits & format.sign_bit()) != 0;
  const int code = bits & (format.sign_bit() - 1);
  if (format.specials == Specials::kNanAtNegativeZero && negative && code == 0) return kNan;
  // Subnormals and the lowest binade have one step.
  const int binade = std::max((code >> format.mantissa_bits) - 1, 0);
  float size = std::ldexp(static_cast<float>(code - (binade << format.mantissa_bits)),
                          format.lowest_exponent() + binade - format.mantissa_bits);
  if (code > format.largest_code()) {
    const bool infinite = format.specials == Specials::kIeee && code == format.largest_code() + 1;
    size = infinite ? kInfinity : kNan;
  }
  return negative ? -size : size;
}

int encode(const SmallFloat& format, float value, bool saturate) {
  constexpr float kPastEveryRange = 0x1p20F;
  const int sign = std::signbit(value) ? format.sign_bit() : 0;
  if (std::isnan(value)) return format.nan_code(sign);
  const float size = std::min(std::abs(value), kPastEveryRange);
  const int exponent = std::max((std::bit_cast<int>(size) >> 23) - 127, format.lowest_exponent());
  const auto inverse_step = std::bit_cast<float>((127 + format.mantissa_bits - exponent) << 23);
  // A mantissa that rounds up to 2 carries into the exponent by itself.
  const int code = ((exponent - format.lowest_exponent()) << format.mantissa_bits) +
                   static_cast<int>(std::lrint(size * inverse_step));
  if (code == 0 && format.specials == Specials::kNanAtNegativeZero) return 0;
  if (code <= format.largest_code()) return sign | code;
  if (saturate || format.specials == Specials::kNone) return sign | format.largest_code();
  return format.specials == Specials::kIeee ? sign | (format.largest_code() + 1)
                                            : format.nan_code(sign);
}

constexpr int kPowerBias = 127;
constexpr int kPowerNan = 0xff;

// The sign is dropped.
int encode_power(float value, const Narrowing& narrowing) {
  const float size = std::clamp(std::abs(value), 0x1p-127F, 0x1p127F);
  if (std::isnan(value) || (size != std::abs(value) && !narrowing.saturate)) return kPowerNan;
  int exponent = 0;
  const float mantissa = 2 * std::frexp(size, &exponent);
  const bool up = narrowing.rounding == Narrowing::Rounding::kUp
                      ? mantissa > 1
                      : narrowing.rounding == Narrowing::Rounding::kNearest && mantissa >= 1.5F;
  return kPowerBias + exponent - (up ? 0 : 1);
}

}  // namespace

IntegerRange::IntegerRange(DType dtype) : mask((1U << value_bits(dtype)) - 1) {
  const bool is_signed = dtype == DType::kInt16 || dtype == DType::kInt8 || dtype == DType::kInt4 ||
                         dtype == DType::kInt2;
  lowest = is_signed ? -static_cast<float>(mask + 1) / 2 : 0;
  highest = lowest + static_cast<float>(mask);
}

bool is_narrow(DType dtype) {
  return dtype != DType::kUnknown && value_bits(dtype) < (is_floating(dtype) ? 32 : 8);
}

float decode_narrow(DType dtype, uint16_t bits) {
  if (dtype == DType::kFloat16) return decode_float16(bits);
  if (dtype == DType::kBFloat16) return decode_bfloat16(bits);
  if (dtype == DType::kFloat8E8M0) {
    return (bits & 0xff) == kPowerNan ? kNan : std::ldexp(1.F, (bits & 0xff) - kPowerBias);
  }
  if (is_floating(dtype)) return decode(format_of(dtype), bits);
  const IntegerRange range(dtype);
  const auto code = static_cast<float>(bits & range.mask);
  return code > range.highest ? code - static_cast<float>(range.mask + 1) : code;
}

uint8_t encode_small_float(DType dtype, float value, const Narrowing& narrowing) {
  return static_cast<uint8_t>(dtype == DType::kFloat8E8M0
                                  ? encode_power(value, narrowing)
                                  : encode(format_of(dtype), value, narrowing.saturate));
}

}  // namespace rush
