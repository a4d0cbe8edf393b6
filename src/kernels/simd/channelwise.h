#pragma once

// Windows that treat each channel on its own: depthwise convolution and pooling.

#include "kernels/simd/gemm.h"

namespace rush::kernels::simd {

enum class Channelwise : uint8_t { kConvolve, kMax, kAverage };

// In pixels.
inline constexpr int64_t kPoolLead = 12;

// R pixels by N vectors, of which only a lone one can be partial. `accumulate(values, load)` adds
// the taps.
template <class V, Channelwise Kind, int R, int N, class Lanes, class Accumulate>
RUSH_INLINE void window_tile(const WindowBlock& block, int64_t pixel, int64_t channel, Lanes lanes,
                             const Accumulate& accumulate) {
  const auto load = [&](const float* from, int n) {
    return V::load(from + channel + n * V::kLanes, lanes);
  };
  V values[R * N];
  RUSH_UNROLL for (int n = 0; n < N; ++n) {
    const V empty = V::splat(Kind == Channelwise::kMax ? -kInfinity : 0);
    const V start = block.bias != nullptr ? load(block.bias, n) : empty;
    RUSH_UNROLL for (int r = 0; r < R; ++r) values[r * N + n] = start;
  }
  accumulate(values, load);
  if constexpr (Kind == Channelwise::kAverage) {
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) values[i] = values[i] / V::splat(block.divisor);
  }
  finish(values, block.epilogue, block.residual != nullptr, [&](int i) {
    return load(block.residual + block.residual_offsets[pixel + i / N], i % N);
  });
  float* const output = block.output + channel;
  const ptrdiff_t* const offsets = block.output_offsets + pixel;
  RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
    values[i].store(output + offsets[i / N] + i % N * V::kLanes, lanes);
  }
}

template <class V, Channelwise Kind, int R, int N, class Lanes>
RUSH_INLINE void channelwise_tile(const WindowBlock& block, int64_t pixel, int64_t channel,
                                  Lanes lanes) {
  window_tile<V, Kind, R, N>(block, pixel, channel, lanes, [&](auto& values, const auto& load) {
    const float* rows[R];
    RUSH_UNROLL for (int r = 0; r < R; ++r) rows[r] = block.input + block.input_offsets[pixel + r];
    const ptrdiff_t ahead = channel + pixels_ahead(block.input_offsets, block.pixels, kPoolLead);
    for (const Tap* tap = block.taps; tap != block.taps + block.tap_count; ++tap) {
      RUSH_UNROLL for (int n = 0; n < N; ++n) {
        if (Kind != Channelwise::kConvolve && n * V::kLanes % kLineFloats == 0) {
          RUSH_UNROLL for (int r = 0; r < R; ++r) {
            RUSH_PREFETCH(rows[r] + tap->input + ahead + n * V::kLanes);
          }
        }
        V weight = V::splat(1);
        if constexpr (Kind == Channelwise::kConvolve) weight = load(block.weights + tap->weight, n);
        RUSH_UNROLL for (int r = 0; r < R; ++r) {
          const V x = load(rows[r] + tap->input, n);
          V& value = values[r * N + n];
          value = Kind == Channelwise::kMax ? max_nan(value, x) : fma(x, weight, value);
        }
      }
    }
  });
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
RUSH_KERNEL void channelwise_range(const WindowBlock& block, int64_t pixel, int64_t end) {
  for (; pixel + 4 <= end; pixel += 4) channelwise_pixels<V, Kind, 4, 2>(block, pixel);
  for (; pixel < end; ++pixel) channelwise_pixels<V, Kind, 1, 4>(block, pixel);
}

template <class V, Channelwise Kind>
void pool(const WindowBlock& block) {
  channelwise_range<V, Kind>(block, 0, block.pixels);
}

// Taps that come in evenly spaced rows.
struct SlidingTaps {
  RUSH_INLINE explicit SlidingTaps(const WindowBlock& block)
      : first(block.taps),
        last(first + block.tap_count),
        step(first[1].input - first[0].input),
        weight_step(first[1].weight - first[0].weight) {}

  // For R neighbours along a row, which load each input once for all the windows that hold it. The
  // sums are formed in the same order as above.
  template <class V, int Width, int Stride, int R, class T, class Lanes>
  RUSH_INLINE void add(V (&values)[R], const T* input, const T* all_weights, Lanes lanes) const {
    for (const Tap* tap = first; tap != last; tap += Width) {
      V weights[Width];
      const T* from = stepped(all_weights, tap->weight);
      RUSH_UNROLL for (int k = 0; k < Width; ++k) {
        if (k > 0) from = stepped(from, weight_step);
        weights[k] = V::load(from, lanes);
      }
      from = stepped(input, tap->input);
      RUSH_UNROLL for (int place = 0; place < (R - 1) * Stride + Width; ++place) {
        if (place > 0) from = stepped(from, step);
        const V x = held(V::load(from, lanes));
        RUSH_UNROLL for (int r = 0; r < R; ++r) {
          const int k = place - r * Stride;
          if (k >= 0 && k < Width) values[r] = fma(x, weights[k], values[r]);
        }
      }
    }
  }

  const Tap* first;
  const Tap* last;
  ptrdiff_t step;
  ptrdiff_t weight_step;
};

// A depthwise convolution's kernels: for whole groups of R neighbours, and for any pixels.
template <class V>
struct Depthwise {
  template <int Width, int Stride, int R>
  RUSH_KERNEL static void neighbours(const WindowBlock& arguments, int64_t pixel, int64_t end) {
    const WindowBlock block = arguments;
    const SlidingTaps taps(block);
    for (; pixel < end; pixel += R) {
      const float* const input = block.input + block.input_offsets[pixel];
      for_vectors<V>(block.channels, [&](int64_t channel, auto lanes) {
        window_tile<V, Channelwise::kConvolve, R, 1>(
            block, pixel, channel, lanes, [&](auto& values, const auto& /*load*/) {
              taps.add<V, Width, Stride>(values, input + channel, block.weights + channel, lanes);
            });
      });
    }
  }

  RUSH_INLINE static void range(const WindowBlock& block, int64_t pixel, int64_t end) {
    channelwise_range<V, Channelwise::kConvolve>(block, pixel, end);
  }
};

template <class Kernels, int Width, int Stride, class Block>
void slide(const Block& block) {
  const ptrdiff_t* offsets = block.input_offsets;
  const ptrdiff_t spacing = Stride * (block.taps[1].input - block.taps[0].input);
  for (int64_t pixel = 0; pixel < block.pixels;) {
    int64_t end = pixel + 1;
    while (end < block.pixels && offsets[end] - offsets[end - 1] == spacing) ++end;
    // Sixes, and then fours: a six and two or three more go as two fours.
    const int64_t run = end - pixel;
    const bool leaves_few = run > 6 && (run % 6 == 2 || run % 6 == 3);
    const int64_t sixes = (run / 6 - (leaves_few ? 1 : 0)) * 6;
    const int64_t fours = (run - sixes) / 4 * 4;
    if (sixes > 0) Kernels::template neighbours<Width, Stride, 6>(block, pixel, pixel + sixes);
    pixel += sixes;
    if (fours > 0) Kernels::template neighbours<Width, Stride, 4>(block, pixel, pixel + fours);
    pixel += fours;
    if (pixel < end) Kernels::range(block, pixel, end);
    pixel = end;
  }
}

template <class Kernels, class Block>
RUSH_INLINE void walk_depthwise(const Block& block) {
  const auto is = [&](int width, int stride) {
    return block.row_taps == width && block.row_stride == stride && block.tap_count > 0;
  };
  if (is(3, 1)) return slide<Kernels, 3, 1>(block);
  if (is(3, 2)) return slide<Kernels, 3, 2>(block);
  if (is(5, 1)) return slide<Kernels, 5, 1>(block);
  if (is(5, 2)) return slide<Kernels, 5, 2>(block);
  if (is(7, 1)) return slide<Kernels, 7, 1>(block);
  Kernels::range(block, 0, block.pixels);
}

template <class V>
void depthwise(const WindowBlock& block) {
  walk_depthwise<Depthwise<V>>(block);
  activate_block<V>(block);
}

}  // namespace rush::kernels::simd
