#pragma once

// Integer convolution as a matrix product. Its heart is a type Dot, which has
//
//   Ints, kRows     the vector of sums, and the most rows of a register tile
//   sum<R, N>(sums, operands)

#include <cstring>

#include "kernels/simd/integer_sums.h"

namespace rush::kernels::simd {

template <int R>
struct TileOperands {
  const uint8_t* rows[R];
  const Tap* taps;
  const Tap* taps_end;
  const int8_t* weights;
  ptrdiff_t panel_size;
  const int32_t* starts;
};

// The sums of a Dot that multiplies one run of four inputs by a vector of such runs.
template <class Dot, int R, int N>
RUSH_INLINE void sum_runs_of_four(typename Dot::Ints (&sums)[R * N], const TileOperands<R>& tile) {
  using I = typename Dot::Ints;
  constexpr int kRun = 4;
  constexpr int kPanelVectors = kPanel / I::kLanes;
  RUSH_UNROLL for (int i = 0; i < R * N; ++i) sums[i] = I::load(tile.starts + i % N * I::kLanes);
  for (const Tap* tap = tile.taps; tap != tile.taps_end; ++tap) {
    const int8_t* weights = tile.weights + tap->weight * kPanel;
    const ptrdiff_t end = tap->input + tap->length;
    RUSH_NO_UNROLL for (ptrdiff_t k = tap->input; k < end; k += kRun, weights += kRun * kPanel) {
      typename Dot::Weights w[N];
      RUSH_UNROLL for (int n = 0; n < N; ++n) {
        w[n] = Dot::weights(weights + n / kPanelVectors * tile.panel_size +
                            n % kPanelVectors * I::kLanes * kRun);
      }
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        int32_t run = 0;
        std::memcpy(&run, tile.rows[r] + k, kRun);
        const auto x = Dot::inputs(run);
        RUSH_UNROLL for (int n = 0; n < N; ++n) Dot::add(sums[r * N + n], x, w[n]);
      }
    }
  }
}

struct TileColumn {
  int64_t channel;
  int count;
  const int32_t* pixel_sums;
};

template <class Dot, int R, int N>
RUSH_KERNEL void integer_tiles(const CodeBlock& block, const TileColumn& column, int64_t pixel,
                               int64_t tiles) {
  using I = typename Dot::Ints;
  const WindowBlock& window = *block.window;
  const int64_t channel = column.channel;
  TileOperands<R> tile{.taps = window.taps,
                       .taps_end = window.taps + window.tap_count,
                       .weights = block.weights + channel * window.depth,
                       .panel_size = static_cast<ptrdiff_t>(window.depth * kPanel),
                       .starts = block.starts + channel};
  for (; tiles > 0; --tiles, pixel += R) {
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      tile.rows[r] = block.input + window.input_offsets[pixel + r];
    }
    I sums[R * N];
    Dot::template sum<R, N>(sums, tile);
    if (block.weight_zeros != nullptr) {
      RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
        sums[i] = sums[i] - I::load(block.weight_zeros + channel + i % N * I::kLanes) *
                                I::splat(column.pixel_sums[pixel + i / N]);
      }
    }
    store_sums<I, R, N>(block, sums, pixel, channel, column.count);
  }
}

// Of each pixel's inputs less their zero point.
template <class I>
RUSH_KERNEL void sum_pixels(const CodeBlock& block, int32_t* sums) {
  const WindowBlock& window = *block.window;
  for (int64_t pixel = 0; pixel < window.pixels; ++pixel) {
    uint32_t sum = 0;
    for (const Tap* tap = window.taps; tap != window.taps + window.tap_count; ++tap) {
      const uint8_t* input = block.input + window.input_offsets[pixel] + tap->input;
      for (ptrdiff_t k = 0; k < tap->length; ++k) sum += static_cast<typename I::Code>(input[k]);
      sum -= static_cast<uint32_t>(tap->length * block.input_zero);
    }
    sums[pixel] = static_cast<int32_t>(sum);
  }
}

template <class Dot>
void integer_gemm(const CodeBlock& block) {
  using I = typename Dot::Ints;
  const WindowBlock& window = *block.window;
  int32_t pixel_sums[kMostCodePixels];
  if (block.weight_zeros != nullptr) sum_pixels<I>(block, pixel_sums);
  // Tiles of nearly equal height, since a low one cannot keep the multipliers busy.
  const int64_t tiles = (window.pixels + Dot::kRows - 1) / Dot::kRows;
  const int64_t low = window.pixels / tiles;
  const int64_t taller = window.pixels - low * tiles;
  constexpr int kWidth = I::kVectors * I::kLanes;
  for (int64_t channel = 0; channel < window.channels; channel += kWidth) {
    const TileColumn column{channel, static_cast<int>(smaller(kWidth, window.channels - channel)),
                            pixel_sums};
    const auto run = [&](int64_t height, int64_t pixel, int64_t count) {
      with_count<Dot::kRows>(height, [&](auto r) {
        const auto tile = [&](auto n) {
          integer_tiles<Dot, decltype(r)::kValue, decltype(n)::kValue>(block, column, pixel, count);
        };
        with_count<I::kVectors>((column.count + I::kLanes - 1) / I::kLanes, tile);
      });
    };
    if (taller > 0) run(low + 1, 0, taller);
    run(low, taller * (low + 1), tiles - taller);
  }
}

}  // namespace rush::kernels::simd
