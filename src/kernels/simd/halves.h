#pragma once

// float16 in memory, and float32 in registers.

#include "kernels/half_kernels.h"
#include "kernels/simd/gemm.h"
#include "kernels/simd/winograd.h"

namespace rush::kernels::simd {

// V's own load and store, for floats or halves and any lanes.
template <class V, class T, class Lanes>
RUSH_INLINE V load_lanes(const T* from, Lanes lanes) {
  if constexpr (requires { V::load(from, lanes); }) {
    return V::load(from, lanes);
  } else {
    T whole[V::kLanes] = {};
    for (int i = 0; i < lanes; ++i) whole[i] = from[i];
    return V::load(whole, kAll);
  }
}

template <class V, class T, class Lanes>
RUSH_INLINE void store_lanes(V x, T* to, Lanes lanes) {
  if constexpr (requires { x.store(to, lanes); }) {
    x.store(to, lanes);
  } else {
    T whole[V::kLanes];
    x.store(whole, kAll);
    for (int i = 0; i < lanes; ++i) to[i] = whole[i];
  }
}

// `see` is shown each vector.
template <class V, class To, class From, class See>
RUSH_INLINE void convert_plane(const Plane& plane, const See& see) {
  constexpr int kVectors = 4;
  constexpr int kRun = kVectors * V::kLanes;
  const Plane p = plane;
  for (int64_t row = 0; row < p.rows; ++row) {
    To* to = static_cast<To*>(p.operands[0].data) + row * p.operands[0].row_stride;
    const From* from = static_cast<From*>(p.operands[1].data) + row * p.operands[1].row_stride;
    int64_t left = p.columns;
    // Several at a time, so that a small core need not wait for each.
    for (; left >= kRun; left -= kRun, from += kRun, to += kRun) {
      V x[kVectors];
      RUSH_UNROLL for (int i = 0; i < kVectors; ++i) x[i] = V::load(from + i * V::kLanes, kAll);
      RUSH_UNROLL for (int i = 0; i < kVectors; ++i) {
        see(x[i]);
        x[i].store(to + i * V::kLanes, kAll);
      }
    }
    for_vectors<V>(left, [&](int64_t i, auto lanes) {
      const V x = load_lanes<V>(from + i, lanes);
      see(x);
      store_lanes(x, to + i, lanes);
    });
  }
}

template <class V, class To, class From>
RUSH_KERNEL void convert(const Plane& plane) {
  convert_plane<V, To, From>(plane, [](V /*x*/) {});
}

template <class V>
RUSH_KERNEL void widen_weights(const uint16_t* halves, int64_t rows, int64_t columns,
                               const float* scales, float* floats) {
  const auto widen_rows = [&](int64_t width, const auto& scale_at) {
    for (int64_t row = 0; row < rows; ++row, halves += width, floats += width) {
      for_vectors<V>(width, [&](int64_t i, auto lanes) {
        (load_lanes<V>(halves + i, lanes) * scale_at(i, lanes)).store(floats + i, lanes);
      });
    }
  };
  const auto scale_at = [&](int64_t i, auto lanes) {
    return scales != nullptr ? V::load(scales + i, lanes) : V::splat(1);
  };
  if (columns != kPanel) return widen_rows(columns, scale_at);
  V held[kPanel / V::kLanes];
  RUSH_UNROLL for (int i = 0; i < kPanel; i += V::kLanes) held[i / V::kLanes] = scale_at(i, kAll);
  widen_rows(kPanel, [&](int64_t i, auto /*lanes*/) { return held[i / V::kLanes]; });
}

template <class V>
RUSH_KERNEL void winograd_half_weights(const uint16_t* compact, const float* scales,
                                       ptrdiff_t tap_stride, int row, int64_t depth,
                                       const WinogradMatrices& weights) {
  transform_weights<V>(row, depth, weights, [&](int tap, int64_t i) {
    const V scale = scales != nullptr ? V::load(scales + i % kPanel, kAll) : V::splat(1);
    return V::load(compact + tap * tap_stride + i, kAll) * scale;
  });
}

template <class V>
void widening_gemm(const HalfBlock& block) {
  const auto multiply = [&](GemmSlice<uint16_t>& slice, int64_t width) {
    for_register_tiles<V>(block.pixels, width, [&](auto r, auto n, int64_t pixel, int64_t tiles) {
      constexpr int kVectors = decltype(n)::kValue;
      if constexpr (kVectors * V::kLanes % kPanel == 0)
        gemm_tiles<V, decltype(r)::kValue, kVectors>(block, slice, pixel, tiles, kAll);
    });
  };
  for_slices<V>(block, block.half_weights, gemm_rows<V>(block, block.half_weights), multiply);
  activate_block<V>(block);
}

template <class V>
consteval HalfKernels make_half_kernels(int most_gemm_tiles,
                                        const HalfArithmetic* arithmetic = nullptr) {
  return {
      .widen = convert<V, float, uint16_t>,
      .narrow = convert<V, uint16_t, float>,
      .widen_weights = widen_weights<V>,
      .winograd_weights = winograd_half_weights<V>,
      .gemm = widening_gemm<V>,
      .most_gemm_rows = most_gemm_tiles * V::kTileRows,
      .arithmetic = arithmetic,
  };
}

}  // namespace rush::kernels::simd
