#pragma once

// F(4x4, 3x3) at the points 0, +-a, +-b and infinity. With a = 5/8 and b = 3/2 the rounding error
// is several times below that of the textbook's 1 and 2, and the input and weight transforms have
// exact constants. Lagrange's denominators are left to the output transform, which keeps the
// weight transform cheap enough to repeat in every run.

#include "kernels/hints.h"
#include "kernels/kernel_set.h"

namespace rush::kernels::simd {

inline constexpr double kPointA = 0.625;
inline constexpr double kPointB = 1.5;
inline constexpr double kSquareA = kPointA * kPointA;
inline constexpr double kSquareB = kPointB * kPointB;

template <class V>
RUSH_INLINE V scaled_add(double factor, V x, V y) {
  return fma(V::splat(static_cast<float>(factor)), x, y);
}

template <class V>
RUSH_INLINE void transform_weight_line(V g0, V g1, V g2, V (&u)[kWinogradSpan]) {
  const V even_a = scaled_add(kSquareA, g2, g0);
  const V even_b = scaled_add(kSquareB, g2, g0);
  u[0] = g0;
  u[1] = scaled_add(kPointA, g1, even_a);
  u[2] = scaled_add(-kPointA, g1, even_a);
  u[3] = scaled_add(kPointB, g1, even_b);
  u[4] = scaled_add(-kPointB, g1, even_b);
  u[5] = g2;
}

template <class V>
RUSH_INLINE void transform_input_line(const V (&d)[kWinogradSpan], V (&v)[kWinogradSpan]) {
  const V even_a = scaled_add(-kSquareB, d[2], d[4]);
  const V odd_a = scaled_add(-kSquareB, d[1], d[3]);
  const V even_b = scaled_add(-kSquareA, d[2], d[4]);
  const V odd_b = scaled_add(-kSquareA, d[1], d[3]);
  v[0] = scaled_add(-kSquareA, scaled_add(-kSquareB, d[0], d[2]), even_a);
  v[1] = scaled_add(kPointA, odd_a, even_a);
  v[2] = scaled_add(-kPointA, odd_a, even_a);
  v[3] = scaled_add(kPointB, odd_b, even_b);
  v[4] = scaled_add(-kPointB, odd_b, even_b);
  v[5] = scaled_add(-kSquareA, odd_a, scaled_add(-kSquareB, d[3], d[5]));
}

template <class V>
RUSH_INLINE void transform_output_line(const V (&m)[kWinogradSpan], V (&y)[kWinogradTile]) {
  constexpr double kAtZero = 1 / (kSquareA * kSquareB);
  constexpr double kAtA = 1 / (2 * kSquareA * (kSquareA - kSquareB));
  constexpr double kAtB = 1 / (2 * kSquareB * (kSquareB - kSquareA));
  const V even_a = (m[1] + m[2]) * V::splat(static_cast<float>(kAtA));
  const V odd_a = (m[1] - m[2]) * V::splat(static_cast<float>(kAtA * kPointA));
  const V even_b = m[3] + m[4];
  const V odd_b = m[3] - m[4];
  y[0] = scaled_add(kAtZero, m[0], scaled_add(kAtB, even_b, even_a));
  y[1] = scaled_add(kAtB * kPointB, odd_b, odd_a);
  y[2] = scaled_add(kAtB * kSquareB, even_b, even_a * V::splat(static_cast<float>(kSquareA)));
  y[3] = scaled_add(kAtB * kSquareB * kPointB, odd_b, scaled_add(kSquareA, odd_a, m[5]));
}

}  // namespace rush::kernels::simd
