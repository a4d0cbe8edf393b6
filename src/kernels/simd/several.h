#pragma once

#include "kernels/simd/common.h"

namespace rush::kernels::simd {

// V::kChains vectors as one. An elementary function is a long chain of dependent instructions, more
// than a processor looks ahead; written over this type, several chains come out interleaved.
template <class V>
struct Several {
  static constexpr int kLanes = V::kChains * V::kLanes;

  V parts[V::kChains];

  template <class Part>
  RUSH_INLINE static Several each(const Part& part) {
    Several result;
    RUSH_UNROLL for (int i = 0; i < V::kChains; ++i) result.parts[i] = part(i);
    return result;
  }
  RUSH_INLINE static Several all(V x) {
    return each([x](int) { return x; });
  }
  RUSH_INLINE static Several splat(float x) { return all(V::splat(x)); }
  // The vectors lie `step` apart.
  RUSH_INLINE static Several load(const float* from, ptrdiff_t step) {
    return each([&](int i) { return V::load(from + i * step, kAll); });
  }
  RUSH_INLINE void store(float* to, ptrdiff_t step) const {
    RUSH_UNROLL for (int i = 0; i < V::kChains; ++i) parts[i].store(to + i * step, kAll);
  }

  using In = const Several&;
  RUSH_INLINE friend Several operator+(In a, In b) {
    return each([&](int i) { return a.parts[i] + b.parts[i]; });
  }
  RUSH_INLINE friend Several operator-(In a, In b) {
    return each([&](int i) { return a.parts[i] - b.parts[i]; });
  }
  RUSH_INLINE friend Several operator*(In a, In b) {
    return each([&](int i) { return a.parts[i] * b.parts[i]; });
  }
  RUSH_INLINE friend Several operator/(In a, In b) {
    return each([&](int i) { return a.parts[i] / b.parts[i]; });
  }
  RUSH_INLINE friend Several fma(In a, In b, In c) {
    return each([&](int i) { return fma(a.parts[i], b.parts[i], c.parts[i]); });
  }
  RUSH_INLINE friend Several max(In a, In b) {
    return each([&](int i) { return max(a.parts[i], b.parts[i]); });
  }
  RUSH_INLINE friend Several min(In a, In b) {
    return each([&](int i) { return min(a.parts[i], b.parts[i]); });
  }
  RUSH_INLINE friend Several copy_sign(In size, In sign) {
    return each([&](int i) { return copy_sign(size.parts[i], sign.parts[i]); });
  }
  RUSH_INLINE friend Several abs(In x) {
    return each([&](int i) { return abs(x.parts[i]); });
  }
  RUSH_INLINE friend Several round(In x) {
    return each([&](int i) { return round(x.parts[i]); });
  }
  RUSH_INLINE friend Several pow2(In power) {
    return each([&](int i) { return pow2(power.parts[i]); });
  }
  RUSH_INLINE friend Several if_less(In a, In b, In yes, In no) {
    return each([&](int i) { return if_less(a.parts[i], b.parts[i], yes.parts[i], no.parts[i]); });
  }
};

}  // namespace rush::kernels::simd
