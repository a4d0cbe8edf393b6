#include "ops/scalar_loops.h"

#include <cmath>
#include <numbers>
#include <type_traits>

#include "ops/scalar_math.h"

namespace rush::ops {
namespace {

double sigmoid(double x) {
  const double small = std::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

double activated(const kernels::Activation& activation, double x) {
  using kernels::Function;
  constexpr double kTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const double alpha = activation.alpha;
  const double beta = activation.beta;
  const auto clamp = [](double value, double low, double high) {
    return scalar::min(scalar::max(value, low), high);
  };
  switch (activation.function) {
    case Function::kIdentity:
      break;
    case Function::kClamp:
      return clamp(x, alpha, beta);
    case Function::kLeakyRelu:
      return x < 0 ? alpha * x : x;
    case Function::kHardSigmoid:
      return clamp(alpha * x + beta, 0, 1);
    case Function::kHardSwish:
      return x * clamp(alpha * x + beta, 0, 1);
    case Function::kSigmoid:
      return sigmoid(x);
    case Function::kSilu:
      return x * sigmoid(x);
    case Function::kTanh:
      return std::tanh(x);
    case Function::kGelu:
      return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case Function::kGeluTanh:
      return x * sigmoid(2 * kTanhSlope * (x + 0.044715 * x * x * x));
    case Function::kErf:
      return std::erf(x);
    case Function::kExp:
      return std::exp(x);
    case Function::kSqrt:
      return std::sqrt(x);
    case Function::kRoundToHalf:  // made for float32 alone
      break;
  }
  return x;
}

template <class T>
using Elementary = T (*)(T);

// These cost far more than a call through a pointer, so they share one loop.
template <class T>
Elementary<T> elementary_function(Unary::Kind kind) {
  using Kind = Unary::Kind;
  switch (kind) {
    case Kind::kLog:
      return [](T x) { return std::log(x); };
    case Kind::kLog1p:
      return [](T x) { return std::log1p(x); };
    case Kind::kExpm1:
      return [](T x) { return std::expm1(x); };
    case Kind::kSin:
      return [](T x) { return std::sin(x); };
    case Kind::kCos:
      return [](T x) { return std::cos(x); };
    case Kind::kTan:
      return [](T x) { return std::tan(x); };
    case Kind::kAsin:
      return [](T x) { return std::asin(x); };
    case Kind::kAcos:
      return [](T x) { return std::acos(x); };
    case Kind::kAtan:
      return [](T x) { return std::atan(x); };
    case Kind::kSinh:
      return [](T x) { return std::sinh(x); };
    case Kind::kCosh:
      return [](T x) { return std::cosh(x); };
    case Kind::kAsinh:
      return [](T x) { return std::asinh(x); };
    case Kind::kAcosh:
      return [](T x) { return std::acosh(x); };
    case Kind::kAtanh:
      return [](T x) { return std::atanh(x); };
    default:
      return [](T x) { return scalar::max<T>(x, 0) + std::log1p(std::exp(-std::abs(x))); };
  }
}

template <class T>
StripLoop floating_loop(Unary::Kind kind, T alpha) {
  using Kind = Unary::Kind;
  switch (kind) {
    case Kind::kFloor:
      return loop_of<T, T>([](T x) { return std::floor(x); });
    case Kind::kCeil:
      return loop_of<T, T>([](T x) { return std::ceil(x); });
    case Kind::kRound:
      return loop_of<T, T>([](T x) { return std::rint(x); });
    case Kind::kReciprocal:
      return vector_loop_of<T, T>([](T x) { return 1 / x; });
    case Kind::kElu:
    case Kind::kCelu:
      return [alpha, width = kind == Kind::kCelu ? alpha : 1](const Strip& strip) {
        map_strip<1, T, T>(strip, [&](T x) { return x < 0 ? alpha * std::expm1(x / width) : x; });
      };
    default:
      return [function = elementary_function<T>(kind)](const Strip& strip) {
        map_strip<1, T, T>(strip, function);
      };
  }
}

// Only the types that large tensors have are worth the code of a vector loop.
template <class Out, class T, class... Others, class Function>
StripLoop cheap_loop_of(Function function) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, int32_t> ||
                std::is_same_v<T, uint8_t>) {
    return vector_loop_of<Out, T, Others...>(function);
  } else {
    return loop_of<Out, T, Others...>(function);
  }
}

template <class T>
StripLoop unary_loop_of(Unary::Kind kind, float alpha) {
  using Kind = Unary::Kind;
  if (kind == Kind::kNegate) return cheap_loop_of<T, T>([](T x) { return scalar::negate(x); });
  if (kind == Kind::kAbs) return cheap_loop_of<T, T>([](T x) { return scalar::abs(x); });
  if constexpr (std::is_floating_point_v<T>) {
    if (kind != Kind::kSign) return floating_loop<T>(kind, alpha);
  }
  return loop_of<T, T>([](T x) { return int{x > 0} - int{scalar::is_negative(x)}; });
}

template <class T>
StripLoop bitwise_loop(Binary::Kind kind) {
  using Kind = Binary::Kind;
  // Only a shift to the right tells signed from unsigned.
  using Bits = scalar::Signless<T>;
  switch (kind) {
    case Kind::kBitAnd:
      return cheap_loop_of<Bits, Bits, Bits>(std::bit_and<>{});
    case Kind::kBitOr:
      return cheap_loop_of<Bits, Bits, Bits>(std::bit_or<>{});
    case Kind::kBitXor:
      return cheap_loop_of<Bits, Bits, Bits>(std::bit_xor<>{});
    case Kind::kShiftLeft:
      return loop_of<T, T, T>([](T a, T b) { return scalar::shift_left(a, b); });
    default:
      return loop_of<T, T, T>([](T a, T b) { return scalar::shift_right(a, b); });
  }
}

template <class T>
StripLoop binary_loop_of(Binary::Kind kind) {
  using Kind = Binary::Kind;
  if constexpr (std::is_integral_v<T>) {
    if (Binary::is_bitwise(kind)) return bitwise_loop<T>(kind);
  }
  switch (kind) {
    case Kind::kAdd:
      return cheap_loop_of<T, T, T>([](T a, T b) { return scalar::add(a, b); });
    case Kind::kSubtract:
      return cheap_loop_of<T, T, T>([](T a, T b) { return scalar::subtract(a, b); });
    case Kind::kMultiply:
      return loop_of<T, T, T>([](T a, T b) { return scalar::multiply(a, b); });
    case Kind::kDivide:
      return loop_of<T, T, T>([](T a, T b) { return scalar::divide(a, b); });
    case Kind::kMax:
      return loop_of<T, T, T>([](T a, T b) { return scalar::max(a, b); });
    case Kind::kMin:
      return loop_of<T, T, T>([](T a, T b) { return scalar::min(a, b); });
    case Kind::kPrelu:
      return loop_of<T, T, T>(
          [](T a, T b) { return scalar::is_negative(a) ? scalar::multiply(a, b) : a; });
    case Kind::kPower:
      return loop_of<T, T, T>([](T a, T b) { return scalar::power(a, b); });
    case Kind::kRemainder:
      return loop_of<T, T, T>([](T a, T b) { return scalar::remainder(a, b); });
    case Kind::kModulo:
      return loop_of<T, T, T>([](T a, T b) { return scalar::modulo(a, b); });
    case Kind::kLess:
      return cheap_loop_of<uint8_t, T, T>(std::less<>{});
    case Kind::kLessOrEqual:
      return cheap_loop_of<uint8_t, T, T>(std::less_equal<>{});
    default:
      return cheap_loop_of<uint8_t, T, T>(std::equal_to<>{});
  }
}

template <class Function>
StripLoop logical_loop(Function /*function*/) {
  return vector_loop_of<uint8_t, uint8_t, uint8_t>(
      [](uint8_t a, uint8_t b) { return Function{}(a != 0, b != 0); });
}

template <class Bits>
StripLoop select_loop() {
  return vector_loop_of<Bits, uint8_t, Bits, Bits>([](uint8_t condition, Bits yes, Bits no) {
    const auto mask = static_cast<Bits>(Bits{0} - static_cast<Bits>(condition != 0));
    return no ^ ((yes ^ no) & mask);
  });
}

}  // namespace

StripLoop float64_activation_loop(const kernels::Activation& activation) {
  return [activation](const Strip& strip) {
    map_strip<1, double, double>(strip, [&](double x) { return activated(activation, x); });
  };
}

StripLoop unary_loop(Unary::Kind kind, DType dtype, float alpha) {
  return visit_dtype(dtype, [&]<class T>(T) { return unary_loop_of<T>(kind, alpha); });
}

StripLoop binary_loop(Binary::Kind kind, DType dtype) {
  using Kind = Binary::Kind;
  if (kind == Kind::kAnd) return logical_loop(std::bit_and<>{});
  if (kind == Kind::kOr) return logical_loop(std::bit_or<>{});
  if (kind == Kind::kXor) return logical_loop(std::not_equal_to<>{});
  if (kind == Kind::kEqual && dtype == DType::kBool) return logical_loop(std::equal_to<>{});
  return visit_dtype(dtype, [&]<class T>(T) { return binary_loop_of<T>(kind); });
}

StripLoop float32_cube_loop() {
  return vector_loop_of<float, float>([](float x) { return x * x * x; });
}

StripLoop where_loop(DType dtype) {
  if (dtype == DType::kString) {
    return loop_of<Text, uint8_t, Text, Text>(
        [](uint8_t condition, Text yes, Text no) { return condition != 0 ? yes : no; });
  }
  switch (dtype_size(dtype)) {
    case 1:
      return select_loop<uint8_t>();
    case 2:
      return select_loop<uint16_t>();
    case 4:
      return select_loop<uint32_t>();
    default:
      return select_loop<uint64_t>();
  }
}

}  // namespace rush::ops
