#include "ops/math_function.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "ops/element_walk.h"
#include "ops/real.h"
#include "ops/scalar_math.h"

namespace rush::ops {
namespace {

double erf_inverse(double y) {
  using Limits = std::numeric_limits<double>;
  const double size = std::abs(y);
  if (!(size < 1)) return size == 1 ? std::copysign(Limits::infinity(), y) : Limits::quiet_NaN();
  // Winitzki's estimate has three digits, and each of Halley's steps trebles them.
  constexpr double kShape = 0.147;
  const double log = std::log1p(-size) + std::log1p(size);
  const double middle = 2 / (std::numbers::pi * kShape) + log / 2;
  double x = size < 1e-3 ? size : std::sqrt(std::sqrt(middle * middle - log / kShape) - middle);
  for (int step = 0; step < 3; ++step) {
    const double excess = size < 0.5 ? std::erf(x) - size : (1 - size) - std::erfc(x);
    x -= excess / (2 * std::numbers::inv_sqrtpi * std::exp(-x * x) + x * excess);
  }
  return std::copysign(x, y);
}

double digamma(double x) {
  using Limits = std::numeric_limits<double>;
  constexpr double kPi = std::numbers::pi;
  if (x == 0) return std::copysign(Limits::infinity(), -x);
  if (x < 0) {
    const double fraction = x - std::trunc(x);
    return fraction == 0 ? Limits::quiet_NaN() : digamma(1 - x) - kPi / std::tan(kPi * fraction);
  }
  // The asymptotic series, whose coefficients are B(2k) / 2k, is exact enough from 10 on.
  constexpr double kSeries[] = {1. / 12,  -691. / 32760, 1. / 132, -1. / 240,
                                1. / 252, -1. / 120,     1. / 12};
  double skipped = 0;
  while (x < 10) skipped += 1 / x++;
  double sum = 0;
  for (const double coefficient : kSeries) sum = (sum + coefficient) / (x * x);
  return std::log(x) - 0.5 / x - sum - skipped;
}

// The terms of its power series are all positive, so nothing cancels. PyTorch has no value for
// infinity.
double bessel_i0(double x) {
  if (std::isinf(x)) return std::numeric_limits<double>::quiet_NaN();
  double sum = 1;
  double term = 1;
  for (int k = 1; term > sum * std::numeric_limits<double>::epsilon(); ++k) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

// Not floor(a / b), whose quotient may be rounded up to a whole number.
template <class T>
T floored_quotient(T a, T b) {
  const T rest = scalar::remainder(a, b);
  const T overshoot = rest != 0 && scalar::is_negative(rest) != scalar::is_negative(b) ? 1 : 0;
  if constexpr (std::is_integral_v<T>) {
    return scalar::subtract(scalar::divide(a, b), overshoot);
  } else {
    if (b == 0) return a / b;
    const T quotient = (a - rest) / b - overshoot;
    if (quotient == 0) return std::copysign(T{0}, a / b);
    const T whole = std::floor(quotient);
    return quotient - whole > T{0.5} ? whole + 1 : whole;
  }
}

using OfOneFloat = double (*)(double);

OfOneFloat function_of_one(MathFunction::Kind kind) {
  using enum MathFunction::Kind;
  switch (kind) {
    case kTruncate:
      return [](double x) { return std::trunc(x); };
    case kLog2:
      return [](double x) { return std::log2(x); };
    case kLog10:
      return [](double x) { return std::log10(x); };
    case kExp2:
      return [](double x) { return std::exp2(x); };
    case kErfc:
      return [](double x) { return std::erfc(x); };
    case kErfInverse:
      return erf_inverse;
    case kLogGamma:
      // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing reads the sign that it leaves in a global.
      return [](double x) { return std::lgamma(x); };
    case kDigamma:
      return digamma;
    default:
      return bessel_i0;
  }
}

template <class T>
using OfTwoNumbers = T (*)(T, T);

template <std::floating_point T>
OfTwoNumbers<T> function_of_two(MathFunction::Kind kind) {
  using enum MathFunction::Kind;
  switch (kind) {
    case kAtan2:
      return [](T a, T b) { return std::atan2(a, b); };
    case kHypot:
      return [](T a, T b) { return std::hypot(a, b); };
    case kCopySign:
      return [](T a, T b) { return std::copysign(a, b); };
    case kNextAfter:
      return [](T a, T b) { return std::nextafter(a, b); };
    default:
      return floored_quotient<T>;
  }
}

template <std::integral T>
OfTwoNumbers<T> function_of_two(MathFunction::Kind kind) {
  if (kind == MathFunction::Kind::kFloorDivide) return floored_quotient<T>;
  return [](T a, T b) {
    using Size = scalar::Signless<T>;
    return static_cast<T>(
        std::gcd(static_cast<Size>(scalar::abs(a)), static_cast<Size>(scalar::abs(b))));
  };
}

StripLoop math_function_loop(MathFunction::Kind kind, DType dtype) {
  if (kind < MathFunction::Kind::kAtan2) {
    return visit_real(dtype, [&]<class T>(T) -> StripLoop {
      return [function = function_of_one(kind)](const Strip& strip) {
        map_strip<1, T, T>(strip, function);
      };
    });
  }
  return visit_dtype(dtype, [&]<class T>(T) -> StripLoop {
    return [function = function_of_two<T>(kind)](const Strip& strip) {
      map_strip<1, T, T, T>(strip, function);
    };
  });
}

}  // namespace

DType MathFunction::result_dtype(std::span<const DType> inputs) const {
  if (kind < MathFunction::Kind::kFloorDivide) return real_dtype(inputs);
  const DType dtype = common_dtype(inputs);
  require_numbers(dtype);
  if (kind == MathFunction::Kind::kGcd && is_floating(dtype))
    fail(ErrorKind::kDamaged, "its inputs are {}, but must be integers.", dtype_name(dtype));
  return dtype;
}

void MathFunction::plan(StepBuilder& builder) const {
  Operands operands{elementwise_output(builder)};
  for (size_t i = 0; i < builder.count(); ++i) operands.push_back(builder.input(i));
  emit_loop(builder, std::move(operands), math_function_loop(kind, builder.find(0)->dtype));
}

}  // namespace rush::ops
