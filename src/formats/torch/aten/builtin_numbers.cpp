// Operators on bools, ints and floats. Ints stay symbolic wherever SymInt can do the arithmetic.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "formats/torch/aten/builtin_values.h"
#include "formats/torch/aten/tables.h"
#include "ops/numerals.h"

namespace rush::torch {
namespace builtin_numbers {
namespace {

bool has_float(Arguments a) { return a[0].is<double>() || a[1].is<double>(); }

template <class Operation>
IValue arithmetic(Recorder& /*r*/, Arguments a) {
  if (has_float(a)) return Operation()(a[0].to_double(), a[1].to_double());
  return Operation()(a[0].to_sym(), a[1].to_sym());
}

template <class Operation>
IValue bitwise(Recorder& /*r*/, Arguments a) {
  const int64_t bits = Operation()(a[0].to_int(), a[1].to_int());
  return a[0].is<bool>() && a[1].is<bool>() ? IValue(bits != 0) : IValue(bits);
}

int64_t whole_number(double number) {
  if (!(number >= -0x1p63 && number < 0x1p63))
    fail(ErrorKind::kBadInput, "OverflowError: the float {} cannot become an int.", number);
  return static_cast<int64_t>(number);
}

IValue floor_quotient(Recorder& /*r*/, Arguments a) {
  if (has_float(a)) return std::floor(a[0].to_double() / a[1].to_double());
  return floor_divide(a[0].to_sym(), a[1].to_sym());
}

IValue floor_remainder(Recorder& /*r*/, Arguments a) {
  if (!has_float(a)) return modulo(a[0].to_sym(), a[1].to_sym());
  const double divisor = a[1].to_double();
  return std::fmod(divisor + std::fmod(a[0].to_double(), divisor), divisor);
}

IValue truncated_quotient(Recorder& /*r*/, Arguments a) {
  const SymInt dividend = a[0].to_sym();
  const SymInt divisor = a[1].to_sym();
  const SymInt floor = floor_divide(dividend, divisor);
  return floor < 0 && modulo(dividend, divisor) != 0 ? floor + 1 : floor;
}

IValue quotient_and_remainder(Recorder& r, Arguments a) {
  if (!has_float(a)) return IValue::tuple({floor_quotient(r, a), floor_remainder(r, a)});
  const double dividend = a[0].to_double();
  const double divisor = a[1].to_double();
  if (divisor == 0) fail(ErrorKind::kBadInput, "ZeroDivisionError: divmod() by zero.");
  if (a[0].is<double>() != a[1].is<double>()) {
    // PyTorch has only single precision for an int with a float.
    const auto x = static_cast<float>(dividend);
    const auto y = static_cast<float>(divisor);
    const auto quotient = static_cast<double>(whole_number(std::floor(x / y)));
    return IValue::tuple({quotient, x - quotient * y});
  }
  double rest = std::fmod(dividend, divisor);
  if (rest != 0 && (dividend < 0) != (divisor < 0)) rest += divisor;
  return IValue::tuple({(dividend - rest) / divisor, rest});
}

// Even of two ints, it is a float.
IValue power(Recorder& /*r*/, Arguments a) {
  if (a[0].to_double() == 0 && a[1].to_double() < 0)
    fail(ErrorKind::kBadInput, "ZeroDivisionError: 0 cannot be raised to a negative power.");
  return std::pow(a[0].to_double(), a[1].to_double());
}

IValue smaller(Recorder& /*r*/, Arguments a) {
  if (has_float(a)) return (a[0].to_double() < a[1].to_double() ? a[0] : a[1]).to_double();
  return sym_min(a[0].to_sym(), a[1].to_sym());
}

IValue larger(Recorder& /*r*/, Arguments a) {
  if (has_float(a)) return (a[0].to_double() > a[1].to_double() ? a[0] : a[1]).to_double();
  return sym_max(a[0].to_sym(), a[1].to_sym());
}

IValue negated(Recorder& /*r*/, Arguments a) {
  return a[0].is<double>() ? IValue(-a[0].to_double()) : IValue(-a[0].to_sym());
}

IValue magnitude(Recorder& /*r*/, Arguments a) {
  if (a[0].is<double>()) return std::abs(a[0].to_double());
  return sym_max(a[0].to_sym(), -a[0].to_sym());
}

template <double (*kRound)(double)>
IValue to_whole(Recorder& /*r*/, Arguments a) {
  if (a[0].is<double>()) return whole_number(kRound(a[0].to_double()));
  return a[0].to_sym();
}

// Named, since the library's functions are overloaded and their addresses may not be taken.
double down(double x) { return std::floor(x); }
double up(double x) { return std::ceil(x); }
double toward_zero(double x) { return std::trunc(x); }

IValue int_from_text(Recorder& /*r*/, Arguments a) {
  std::string_view text = a[0].to_text();
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n\v\f\r"), text.size()));
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int64_t number = 0;
  const char* end = std::to_address(text.end());
  if (std::from_chars(std::to_address(text.begin()), end, number) !=
      std::from_chars_result{end, std::errc{}}) {
    fail(ErrorKind::kBadInput, "ValueError: {} is not an int.", quote(a[0].to_text()));
  }
  return number;
}

IValue float_from_text(Recorder& /*r*/, Arguments a) {
  if (const std::optional<double> number = ops::parse_double(a[0].to_text())) return *number;
  fail(ErrorKind::kBadInput, "ValueError: {} is not a float.", quote(a[0].to_text()));
}

IValue truth(Recorder& /*r*/, Arguments a) {
  return a[0].is<double>() ? a[0].to_double() != 0 : a[0].to_sym() != 0;
}

// The count wraps, as it does on the processors that PyTorch runs on.
IValue shift_left(Recorder& /*r*/, Arguments a) {
  return a[0].to_sym() * static_cast<int64_t>(uint64_t{1} << (a[1].to_int() & 63));
}

IValue shift_right(Recorder& /*r*/, Arguments a) {
  const int64_t count = a[1].to_int() & 63;
  if (count == 63) return a[0].to_int() >> count;
  return floor_divide(a[0].to_sym(), int64_t{1} << count);
}

IValue range_length(Recorder& /*r*/, Arguments a) {
  const SymInt step = a[2].to_sym();
  if (step == 0) fail(ErrorKind::kBadInput, "ValueError: range()'s step cannot be zero.");
  return sym_max(-floor_divide(a[0].to_sym() - a[1].to_sym(), step), 0);
}

uint64_t unsigned_magnitude(int64_t number) {
  return number < 0 ? 0 - static_cast<uint64_t>(number) : static_cast<uint64_t>(number);
}

IValue common_divisor(Recorder& /*r*/, Arguments a) {
  return static_cast<int64_t>(
      std::gcd(unsigned_magnitude(a[0].to_int()), unsigned_magnitude(a[1].to_int())));
}

IValue factorial(Recorder& /*r*/, Arguments a) {
  const int64_t n = a[0].to_int();
  if (n < 0 || n > 20)
    fail(ErrorKind::kBadInput, "ValueError: factorial() takes 0 to 20, but was given {}.", n);
  int64_t result = 1;
  for (int64_t factor = 2; factor <= n; ++factor) result *= factor;
  return result;
}

IValue fraction_and_whole(Recorder& /*r*/, Arguments a) {
  double whole = 0;
  const double fraction = std::modf(a[0].to_double(), &whole);
  return IValue::tuple({fraction, whole});
}

IValue mantissa_and_exponent(Recorder& /*r*/, Arguments a) {
  int exponent = 0;
  const double mantissa = std::frexp(a[0].to_double(), &exponent);
  return IValue::tuple({mantissa, exponent});
}

IValue times_power_of_two(Recorder& /*r*/, Arguments a) {
  constexpr int64_t kPastAnyDouble = 10'000;
  return std::ldexp(a[0].to_double(),
                    static_cast<int>(std::clamp(a[1].to_int(), -kPastAnyDouble, kPastAnyDouble)));
}

// std::lgamma writes a global variable.
double log_gamma(double x) {
#ifdef __GLIBC__
  int sign = 0;
  return lgamma_r(x, &sign);
#else
  return std::lgamma(x);
#endif
}

// A row for a function of the floats x, or x and y.
#define RUSH_OF_FLOAT(name, result)                           \
  Row {                                                       \
    name "(Scalar a)", [](Recorder&, Arguments a) -> IValue { \
      const double x = a[0].to_double();                      \
      return result;                                          \
    }                                                         \
  }
#define RUSH_OF_FLOATS(name, result)                                    \
  Row {                                                                 \
    name "(Scalar a, Scalar b)", [](Recorder&, Arguments a) -> IValue { \
      const double x = a[0].to_double();                                \
      const double y = a[1].to_double();                                \
      return result;                                                    \
    }                                                                   \
  }

constexpr Row kRows[] = {
    {"add(Scalar a, Scalar b)", arithmetic<std::plus<>>},
    {"sub(Scalar a, Scalar b)", arithmetic<std::minus<>>},
    {"mul(Scalar a, Scalar b)", arithmetic<std::multiplies<>>},
    RUSH_OF_FLOATS("div", x / y),
    {"floordiv(Scalar a, Scalar b)", floor_quotient},
    {"remainder(Scalar a, Scalar b)", floor_remainder},
    {"__round_to_zero_floordiv(int a, int b)", truncated_quotient},
    {"divmod(Scalar x, Scalar y)", quotient_and_remainder},
    {"pow(Scalar a, Scalar b)", power},
    {"neg(Scalar a)", negated},
    {"prim::abs(Scalar a)", magnitude},
    {"prim::min(Scalar a, Scalar b)", smaller},
    {"prim::max(Scalar a, Scalar b)", larger},

    {"eq(Scalar a, Scalar b)", arithmetic<std::equal_to<>>},
    {"ne(Scalar a, Scalar b)", arithmetic<std::not_equal_to<>>},
    {"lt(Scalar a, Scalar b)", arithmetic<std::less<>>},
    {"le(Scalar a, Scalar b)", arithmetic<std::less_equal<>>},
    {"gt(Scalar a, Scalar b)", arithmetic<std::greater<>>},
    {"ge(Scalar a, Scalar b)", arithmetic<std::greater_equal<>>},

    {"__not__(bool self)", [](Recorder&, Arguments a) -> IValue { return !a[0].to_bool(); }},
    {"__and__(Scalar a, Scalar b)", bitwise<std::bit_and<>>},
    {"__or__(Scalar a, Scalar b)", bitwise<std::bit_or<>>},
    {"__xor__(Scalar a, Scalar b)", bitwise<std::bit_xor<>>},
    {"__lshift__(int a, int b)", shift_left},
    {"__rshift__(int a, int b)", shift_right},

    {"Int|IntImplicit(Scalar a)", to_whole<toward_zero>},
    {"Int(str a)", int_from_text},
    RUSH_OF_FLOAT("Float|FloatImplicit", x),
    {"Float(str a)", float_from_text},
    {"ScalarImplicit(Scalar a)", [](Recorder&, Arguments a) { return a[0]; }},
    {"Bool(Scalar a)", truth},
    {"floor(Scalar a)", to_whole<down>},
    {"ceil(Scalar a)", to_whole<up>},
    RUSH_OF_FLOAT("round", std::nearbyint(x)),
    // Other hashes depend on the library that PyTorch was built with.
    {"hash(int value)", [](Recorder&, Arguments a) { return a[0]; }},

    {"__range_length(int lo, int hi, int step)", range_length},
    {"__derive_index(int index, int start, int step)",
     [](Recorder&, Arguments a) -> IValue {
       return a[1].to_sym() + a[0].to_sym() * a[2].to_sym();
     }},

    {"gcd(int a, int b)", common_divisor},
    {"factorial(int a)", factorial},
    {"modf(float a)", fraction_and_whole},
    {"frexp(float a)", mantissa_and_exponent},
    {"ldexp(float x, int i)", times_power_of_two},
    RUSH_OF_FLOATS("atan2", std::atan2(x, y)),
    RUSH_OF_FLOATS("copysign", std::copysign(x, y)),
    RUSH_OF_FLOATS("fmod", std::fmod(x, y)),
    RUSH_OF_FLOATS("log", std::log(x) / std::log(y)),
    RUSH_OF_FLOATS("mathremainder", std::remainder(x, y)),
    RUSH_OF_FLOAT("acos", std::acos(x)),
    RUSH_OF_FLOAT("acosh", std::acosh(x)),
    RUSH_OF_FLOAT("angle", std::signbit(x) ? std::numbers::pi : 0.0),
    RUSH_OF_FLOAT("asin", std::asin(x)),
    RUSH_OF_FLOAT("asinh", std::asinh(x)),
    RUSH_OF_FLOAT("atan", std::atan(x)),
    RUSH_OF_FLOAT("atanh", std::atanh(x)),
    RUSH_OF_FLOAT("cos", std::cos(x)),
    RUSH_OF_FLOAT("cosh", std::cosh(x)),
    RUSH_OF_FLOAT("degrees", 180 / std::numbers::pi * x),
    RUSH_OF_FLOAT("erf", std::erf(x)),
    RUSH_OF_FLOAT("erfc", std::erfc(x)),
    RUSH_OF_FLOAT("exp", std::exp(x)),
    RUSH_OF_FLOAT("expm1", std::expm1(x)),
    RUSH_OF_FLOAT("fabs", std::abs(x)),
    RUSH_OF_FLOAT("gamma", std::tgamma(x)),
    RUSH_OF_FLOAT("isfinite", std::isfinite(x)),
    RUSH_OF_FLOAT("isinf", std::isinf(x)),
    RUSH_OF_FLOAT("isnan", std::isnan(x)),
    RUSH_OF_FLOAT("lgamma", log_gamma(x)),
    RUSH_OF_FLOAT("log", std::log(x)),
    RUSH_OF_FLOAT("log10", std::log10(x)),
    RUSH_OF_FLOAT("log1p", std::log1p(x)),
    RUSH_OF_FLOAT("radians", std::numbers::pi / 180 * x),
    RUSH_OF_FLOAT("sin", std::sin(x)),
    RUSH_OF_FLOAT("sinh", std::sinh(x)),
    RUSH_OF_FLOAT("sqrt", std::sqrt(x)),
    RUSH_OF_FLOAT("tan", std::tan(x)),
    RUSH_OF_FLOAT("tanh", std::tanh(x)),
};

#undef RUSH_OF_FLOAT
#undef RUSH_OF_FLOATS

}  // namespace
}  // namespace builtin_numbers

Table builtin_number_table() { return builtin_numbers::kRows; }

}  // namespace rush::torch
