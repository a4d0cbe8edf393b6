#pragma once

// Arithmetic that is defined for every value of every type: integers wrap around as they do in
// PyTorch, nothing traps, and NaN goes through.

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace rush::ops::scalar {

// The type in which T's sums and products are safe to form.
template <class T>
using Wrapping = std::conditional_t<std::is_floating_point_v<T>, T, uint64_t>;

// Sums and products have the same bits in this type, so signed and unsigned can share their code.
template <class T>
using Signless = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

template <class T>
Wrapping<T> widen(T x) {
  return static_cast<Wrapping<T>>(x);
}

template <class T>
bool is_negative(T x) {
  if constexpr (std::is_unsigned_v<T>) {
    return false;
  } else {
    return x < 0;
  }
}

template <class T>
bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x);
  } else {
    return false;
  }
}

template <class T>
T add(T a, T b) {
  return static_cast<T>(widen(a) + widen(b));
}

template <class T>
T subtract(T a, T b) {
  return static_cast<T>(widen(a) - widen(b));
}

template <class T>
T multiply(T a, T b) {
  return static_cast<T>(widen(a) * widen(b));
}

template <class T>
T negate(T x) {
  return multiply(x, static_cast<T>(-1));
}

template <class T>
T abs(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(x);
  } else {
    return is_negative(x) ? negate(x) : x;
  }
}

template <class T>
T max(T a, T b) {
  return a > b || is_nan(a) ? a : b;
}

template <class T>
T min(T a, T b) {
  return a < b || is_nan(a) ? a : b;
}

template <class T>
T divide(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) return 0;
    if (is_negative(b) && negate(b) == 1) return negate(a);
  }
  return static_cast<T>(a / b);
}

template <class T>
T remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 ? T{0} : subtract(a, multiply(divide(a, b), b));
  }
}

template <class T>
T modulo(T a, T b) {
  const T rest = remainder(a, b);
  if constexpr (std::is_floating_point_v<T>) {
    if (rest == 0) return std::copysign(rest, b);
  }
  return rest != 0 && is_negative(rest) != is_negative(b) ? add(rest, b) : rest;
}

template <class T>
T power(T base, T exponent) {
  if constexpr (std::is_floating_point_v<T>) {
    return exponent == 2 ? base * base : std::pow(base, exponent);
  } else {
    if (is_negative(exponent) && abs(base) != 1) return 0;
    T result = 1;
    for (uint64_t bits = widen(exponent); bits != 0; bits >>= 1U, base = multiply(base, base)) {
      if ((bits & 1U) != 0) result = multiply(result, base);
    }
    return result;
  }
}

// A count that is negative, or the type's width or more, shifts every bit out.
template <class T>
T shift_left(T x, T count) {
  return widen(count) < 8 * sizeof(T) ? static_cast<T>(widen(x) << widen(count)) : T{0};
}

template <class T>
T shift_right(T x, T count) {
  if (widen(count) < 8 * sizeof(T)) return static_cast<T>(x >> widen(count));
  return static_cast<T>(is_negative(x) ? -1 : 0);
}

template <class To, class From>
To convert(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(x);
}

}  // namespace rush::ops::scalar
