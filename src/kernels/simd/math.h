#pragma once

// Elementary functions on vectors, within a few units in the last place. NaN goes through.

#include "kernels/simd/common.h"

namespace rush::kernels::simd {

inline constexpr float kLog2E = 1.44269504F;

// The coefficients are given from the highest power down.
template <class V, int N>
RUSH_INLINE V polynomial(V x, const float (&coefficients)[N]) {
  V value = V::splat(coefficients[0]);
  RUSH_UNROLL for (int i = 1; i < N; ++i) value = fma(value, x, V::splat(coefficients[i]));
  return value;
}

// e^x = 2^power * (1 + rest)
template <class V>
struct Exponential {
  V power;
  V rest;
};

template <class V>
RUSH_INLINE Exponential<V> split_exponential(V x) {
  // ln 2 in two parts, the first short enough for its product with `power` to be exact.
  constexpr float kLn2High = 0.693359375F;
  constexpr float kLn2Low = -2.12194440e-4F;
  static constexpr float kTaylor[] = {1.F / 5040, 1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F};
  const V power = round(x * V::splat(kLog2E));
  const V r = fma(power, V::splat(-kLn2Low), fma(power, V::splat(-kLn2High), x));
  return {power, fma(r * r, polynomial(r, kTaylor), r)};
}

template <class V>
RUSH_INLINE V exp(V x) {
  const Exponential<V> e = split_exponential(clamp(x, V::splat(-104.F), V::splat(89.F)));
  // Two factors reach the subnormals and infinity, which one cannot.
  const V half = round(e.power * V::splat(0.5F));
  return (e.rest + V::splat(1)) * pow2(half) * pow2(e.power - half);
}

// e^x for x <= 0. Results below the normal range are zero, since subnormals are slow.
template <class V>
RUSH_INLINE V exp_of_negative(V x) {
  const V lowest = V::splat(-87.F);
  const Exponential<V> e = split_exponential(max(lowest, x));
  const V scale = pow2(e.power);
  return if_less(x, lowest, V::splat(0), fma(e.rest, scale, scale));
}

// 2^x, for x in [-126, 127].
template <class V>
RUSH_INLINE V exp2_in_range(V x) {
  // A minimax fit on [-1/2, 1/2], within 1e-7.
  static constexpr float kFit[] = {0.00132647423F, 0.00967151798F, 0.0555073376F,
                                   0.24022242F,    0.693146978F,   1};
  const V power = round(x);
  return polynomial(x - power, kFit) * pow2(power);
}

template <class V>
RUSH_INLINE V sigmoid(V x) {
  const V zero = V::splat(0);
  const V one = V::splat(1);
  const V e = exp_of_negative(zero - abs(x));
  return if_less(x, zero, e, one) / (one + e);
}

// x times the normal distribution's function.
template <class V>
RUSH_INLINE V gelu(V x) {
  // A minimax fit to log2 of the tail on [0, 6], within 1.2e-7 of the result and 1.2e-4 of the
  // tail.
  static constexpr float kLogTail[] = {-5.83519251e-07F, 1.0287741e-05F, -3.83314355e-05F,
                                       -0.00051288392F,  0.00756785139F, -0.0528417315F,
                                       -0.459101806F,    -1.15111564F,   -1};
  const V zero = V::splat(0);
  const V size = abs(x);
  const V tail = if_less(size, V::splat(6), exp2_in_range(polynomial(size, kLogTail)), zero);
  return x * if_less(x, zero, tail, V::splat(1) - tail);
}

template <class V>
RUSH_INLINE V gelu_by_tanh(V x) {
  // (1 + tanh(u)) / 2 is sigmoid(2u), with u = sqrt(2 / pi) * (x + 0.044715 x^3).
  return x * sigmoid(x * fma(x * x, V::splat(0.0713548163F), V::splat(1.59576912F)));
}

template <class V>
RUSH_INLINE V tanh(V x) {
  // Through e^2x - 1, formed without cancellation, so that small arguments keep their digits.
  const V size = abs(x);
  const Exponential<V> e = split_exponential(min(V::splat(20), size + size));
  const V scale = pow2(e.power);
  const V minus_one = fma(e.rest, scale, scale - V::splat(1));
  return copy_sign(minus_one / (minus_one + V::splat(2)), x);
}

template <class V>
RUSH_INLINE V erf(V x) {
  // Abramowitz and Stegun's 7.1.26 bounds the absolute error alone, so the series serves near 0.
  static constexpr float kTail[] = {1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F,
                                    0.254829592F};
  constexpr float kSlope = 1.12837917F;
  static constexpr float kSeries[] = {-kSlope / 1320, kSlope / 216, -kSlope / 42,
                                      kSlope / 10,    -kSlope / 3,  kSlope};
  const V one = V::splat(1);
  const V square = x * x;
  const V t = one / fma(abs(x), V::splat(0.3275911F), one);
  const V far = one - t * polynomial(t, kTail) * exp_of_negative(V::splat(0) - square);
  return if_less(abs(x), V::splat(0.5F), x * polynomial(square, kSeries), copy_sign(far, x));
}

// Calls `body` with the activation as a function from V to V. The long ones take Several<V> too.
template <class V, class Body>
RUSH_INLINE void with_activation(const Activation& activation, const Body& body) {
  const V alpha = V::splat(activation.alpha);
  const V beta = V::splat(activation.beta);
  const V zero = V::splat(0);
  const V one = V::splat(1);
  switch (activation.function) {
    case Function::kIdentity:
      return body([](V x) { return x; });
    case Function::kClamp:
      return body([=](V x) { return clamp(x, alpha, beta); });
    case Function::kLeakyRelu:
      return body([=](V x) { return if_less(x, zero, x * alpha, x); });
    case Function::kHardSigmoid:
      return body([=](V x) { return clamp(fma(x, alpha, beta), zero, one); });
    case Function::kHardSwish:
      return body([=](V x) { return x * clamp(fma(x, alpha, beta), zero, one); });
    case Function::kSigmoid:
      return body([](auto x) { return sigmoid(x); });
    case Function::kSilu:
      return body([](auto x) { return x * sigmoid(x); });
    case Function::kTanh:
      return body([](auto x) { return tanh(x); });
    case Function::kGelu:
      return body([](auto x) { return gelu(x); });
    case Function::kGeluTanh:
      return body([](auto x) { return gelu_by_tanh(x); });
    case Function::kErf:
      return body([](V x) { return erf(x); });
    case Function::kExp:
      return body([](auto x) { return exp(x); });
    case Function::kSqrt:
      return body([](V x) { return sqrt(x); });
    case Function::kRoundToHalf:
      return body([](V x) { return round_to_half(x); });
  }
}

}  // namespace rush::kernels::simd
