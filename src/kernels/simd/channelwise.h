#pragma once

// Windows that treat each channel on its own: depthwise convolution and pooling.

#include "kernels/simd/gemm.h"

namespace rush::kernels::simd {

enum class Channelwise : uint8_t { kConvolve, kMax, kAverage };

// R pixels by N vectors, of which only a lone one can be partial.
template <class V, Channelwise Kind, int R, int N, class Lanes>
RUSH_INLINE void channelwise_tile(const WindowBlock& block, int64_t pixel, int64_t channel,
                                  Lanes lanes) {
  const auto load = [&](const float* from, int n) { return V::load(from + n * V::kLanes, lanes); };
  V values[R * N];
  RUSH_UNROLL for (int n = 0; n < N; ++n) {
    const V empty = V::splat(Kind == Channelwise::kMax ? -kInfinity : 0);
    const V start = block.bias != nullptr ? load(block.bias + channel, n) : empty;
    RUSH_UNROLL for (int r = 0; r < R; ++r) values[r * N + n] = start;
  }
  const float* rows[R];
  RUSH_UNROLL for (int r = 0; r < R; ++r) {
    rows[r] = block.input + block.input_offsets[pixel + r] + channel;
  }
  for (const Tap* tap = block.taps; tap != block.taps + block.tap_count; ++tap) {
    RUSH_UNROLL for (int n = 0; n < N; ++n) {
      V weight = V::splat(1);
      if constexpr (Kind == Channelwise::kConvolve) {
        weight = load(block.weights + tap->weight + channel, n);
      }
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        const V x = load(rows[r] + tap->input, n);
        V& value = values[r * N + n];
        value = Kind == Channelwise::kMax ? max_nan(value, x) : fma(x, weight, value);
      }
    }
  }
  if constexpr (Kind == Channelwise::kAverage) {
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) values[i] = values[i] / V::splat(block.divisor);
  }
  finish(values, block.epilogue, block.residual != nullptr, [&](int i) {
    return load(block.residual + block.residual_offsets[pixel + i / N] + channel, i % N);
  });
  float* const output = block.output + channel;
  const ptrdiff_t* const offsets = block.output_offsets + pixel;
  RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
    values[i].store(output + offsets[i / N] + i % N * V::kLanes, lanes);
  }
}

template <class V, Channelwise Kind, int R, int N>
RUSH_INLINE void channelwise_pixels(const WindowBlock& block, int64_t pixel) {
  int64_t channel = 0;
  for (; channel + N * V::kLanes <= block.channels; channel += N * V::kLanes) {
    channelwise_tile<V, Kind, R, N>(block, pixel, channel, kAll);
  }
  for_vectors<V>(block.channels - channel, [&](int64_t i, auto lanes) {
    channelwise_tile<V, Kind, R, 1>(block, pixel, channel + i, lanes);
  });
}

template <class V, Channelwise Kind>
RUSH_KERNEL void channelwise(const WindowBlock& block) {
  int64_t pixel = 0;
  for (; pixel + 4 <= block.pixels; pixel += 4) channelwise_pixels<V, Kind, 4, 2>(block, pixel);
  for (; pixel < block.pixels; ++pixel) channelwise_pixels<V, Kind, 1, 4>(block, pixel);
  activate_block<V>(block);
}

}  // namespace rush::kernels::simd
