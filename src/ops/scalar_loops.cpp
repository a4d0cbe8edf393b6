#include "ops/scalar_loops.h"

#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "ops/scalar_math.h"

namespace rush::ops {
namespace {

using kernels::Plane;

template <class T>
T& element(const Plane::Operand& operand, int64_t row, int64_t column) {
  return static_cast<T*>(operand.data)[row * operand.row_stride + column * operand.column_stride];
}

template <class Out, class... In, class Function, size_t... Index>
void map_operands(const Plane& original, const Function& function,
                  std::index_sequence<Index...> /*indices*/) {
  const Plane plane = original;
  for (int64_t row = 0; row < plane.rows; ++row) {
    for (int64_t column = 0; column < plane.columns; ++column) {
      element<Out>(plane.operands[0], row, column) =
          static_cast<Out>(function(element<In>(plane.operands[Index + 1], row, column)...));
    }
  }
}

template <class Out, class... In, class Function>
void map(const Plane& plane, const Function& function) {
  map_operands<Out, In...>(plane, function, std::index_sequence_for<In...>{});
}

// The loop of a function without state.
template <class Out, class... In, class Function>
ScalarLoop loop_of(Function /*function*/) {
  return [](const Plane& plane, float /*parameter*/) { map<Out, In...>(plane, Function{}); };
}

template <class T>
ScalarLoop floating_loop(Unary::Kind kind) {
  using Kind = Unary::Kind;
  switch (kind) {
    case Kind::kFloor:
      return loop_of<T, T>([](T x) { return std::floor(x); });
    case Kind::kCeil:
      return loop_of<T, T>([](T x) { return std::ceil(x); });
    case Kind::kRound:
      return loop_of<T, T>([](T x) { return std::nearbyint(x); });
    case Kind::kReciprocal:
      return loop_of<T, T>([](T x) { return 1 / x; });
    case Kind::kLog:
      return loop_of<T, T>([](T x) { return std::log(x); });
    case Kind::kSin:
      return loop_of<T, T>([](T x) { return std::sin(x); });
    case Kind::kCos:
      return loop_of<T, T>([](T x) { return std::cos(x); });
    case Kind::kSoftplus:
      return loop_of<T, T>(
          [](T x) { return scalar::max<T>(x, 0) + std::log1p(std::exp(-std::abs(x))); });
    default:
      return [](const Plane& plane, float alpha) {
        map<T, T>(plane, [alpha](T x) { return x < 0 ? alpha * std::expm1(x) : x; });
      };
  }
}

template <class T>
ScalarLoop unary_loop_of(Unary::Kind kind) {
  if (kind == Unary::Kind::kNegate) return loop_of<T, T>([](T x) { return scalar::negate(x); });
  if (kind == Unary::Kind::kAbs) return loop_of<T, T>([](T x) { return scalar::abs(x); });
  if constexpr (std::is_floating_point_v<T>) {
    if (kind != Unary::Kind::kSign) return floating_loop<T>(kind);
  }
  return loop_of<T, T>([](T x) { return int{x > 0} - int{scalar::is_negative(x)}; });
}

template <class T>
ScalarLoop binary_loop_of(Binary::Kind kind) {
  using Kind = Binary::Kind;
  switch (kind) {
    case Kind::kAdd:
      return loop_of<T, T, T>([](T a, T b) { return scalar::add(a, b); });
    case Kind::kSubtract:
      return loop_of<T, T, T>([](T a, T b) { return scalar::add(a, scalar::negate(b)); });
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
      return loop_of<uint8_t, T, T>([](T a, T b) { return a < b; });
    case Kind::kLessOrEqual:
      return loop_of<uint8_t, T, T>([](T a, T b) { return a <= b; });
    default:
      return loop_of<uint8_t, T, T>([](T a, T b) { return a == b; });
  }
}

template <class Function>
ScalarLoop logical_loop(Function /*function*/) {
  return loop_of<uint8_t, uint8_t, uint8_t>(
      [](uint8_t a, uint8_t b) { return Function{}(a != 0, b != 0); });
}

}  // namespace

ScalarLoop unary_loop(Unary::Kind kind, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(T) { return unary_loop_of<T>(kind); });
}

ScalarLoop binary_loop(Binary::Kind kind, DType dtype) {
  if (kind == Binary::Kind::kAnd) return logical_loop(std::logical_and<>{});
  if (kind == Binary::Kind::kOr) return logical_loop(std::logical_or<>{});
  if (kind == Binary::Kind::kXor) return logical_loop(std::not_equal_to<>{});
  return visit_dtype(dtype, [&]<class T>(T) { return binary_loop_of<T>(kind); });
}

ScalarLoop where_loop(DType dtype) {
  return visit_dtype(dtype, []<class T>(T) {
    return loop_of<T, uint8_t, T, T>(
        [](uint8_t condition, T yes, T no) { return condition != 0 ? yes : no; });
  });
}

ScalarLoop cast_loop(DType from, DType to) {
  return visit_dtype(from, [&]<class From>(From) {
    if (to == DType::kBool) return loop_of<uint8_t, From>([](From x) { return x != 0; });
    return visit_dtype(to, []<class To>(To) {
      return loop_of<To, From>([](From x) { return scalar::convert<To>(x); });
    });
  });
}

}  // namespace rush::ops
