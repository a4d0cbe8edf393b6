#pragma once

// Convolution as a matrix product whose rows are read in place, tap by tap.

#include "kernels/simd/elementwise.h"
#include "kernels/simd/register_tile.h"

namespace rush::kernels::simd {

template <class V>
RUSH_INLINE void activate_block(const WindowBlock& block) {
  if (block.epilogue.last.function == Function::kIdentity) return;
  activate_pixels<V>(block.output, block.output_offsets, block.pixels, block.channels,
                     block.epilogue.last);
}

// `tiles` register tiles down one panel. Only the last vector of a row can be partial.
template <class V, int R, int N, class W, class Lanes>
RUSH_KERNEL void gemm_tiles(const WindowBlock& block, const W* panels, int64_t channel,
                            int64_t pixel, int64_t tiles, Lanes last_lanes) {
  const auto load = [&](const float* row, int n) {
    const float* from = row + channel + n * V::kLanes;
    return n + 1 < N ? V::load(from, kAll) : V::load(from, last_lanes);
  };
  const W* weights = panels + channel * block.depth;
  const bool more_panels = channel + kPanel < block.following_channels;
  for (; tiles > 0; --tiles, pixel += R) {
    // Each tile fetches every fourth row of the next panel, which may well be out in memory.
    const ptrdiff_t ahead = more_panels ? (block.depth + tiles % 4) * kPanel : 0;
    const auto fetch = [ahead](ptrdiff_t /*k*/, const W* row) { RUSH_PREFETCH(row + ahead); };
    RegisterTile<V, R, N> tile;
    RUSH_UNROLL for (int n = 0; n < N; ++n) {
      const V bias = block.bias != nullptr ? load(block.bias, n) : V::splat(0);
      RUSH_UNROLL for (int r = 0; r < R; ++r) tile.sums[r * N + n] = bias;
    }
    const float* rows[R];
    RUSH_UNROLL for (int r = 0; r < R; ++r) rows[r] = block.input + block.input_offsets[pixel + r];
    for (const Tap* tap = block.taps; tap != block.taps + block.tap_count; ++tap) {
      tile.accumulate(rows, tap->input, tap->input + tap->length, weights + tap->weight * kPanel,
                      fetch);
    }
    finish(tile.sums, block.epilogue, block.residual != nullptr, [&](int i) {
      return load(block.residual + block.residual_offsets[pixel + i / N], i % N);
    });
    float* const output = block.output + channel;
    const ptrdiff_t* const offsets = block.output_offsets + pixel;
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      float* row = output + offsets[r];
      RUSH_UNROLL for (int n = 0; n + 1 < N; ++n) tile.sums[r * N + n].store(row + n * V::kLanes,
                                                                             kAll);
      tile.sums[r * N + N - 1].store(row + (N - 1) * V::kLanes, last_lanes);
    }
  }
}

// One pixel by several panels. Reading the weights is all its cost, and memory serves a few
// streams faster than one.
template <class V>
inline constexpr int kRowPanels = V::kLanes / 2;

template <class V, class W>
RUSH_KERNEL void gemm_row(const WindowBlock& block, const W* panels, int64_t channel) {
  constexpr int kVectors = kPanel / V::kLanes;
  constexpr int kSums = kRowPanels<V> * kVectors;
  const auto load = [&](const float* row, int i) {
    return V::load(row + channel + i * V::kLanes, kAll);
  };
  V sums[kSums];
  RUSH_UNROLL for (int i = 0; i < kSums; ++i) sums[i] =
      block.bias != nullptr ? load(block.bias, i) : V::splat(0);
  const ptrdiff_t panel_size = block.depth * kPanel;
  for (const Tap* tap = block.taps; tap != block.taps + block.tap_count; ++tap) {
    const float* input = block.input + block.input_offsets[0] + tap->input;
    const W* weights = panels + channel * block.depth + tap->weight * kPanel;
    for (ptrdiff_t k = 0; k < tap->length; ++k, weights += kPanel) {
      const V x = V::splat(input[k]);
      RUSH_UNROLL for (int i = 0; i < kSums; ++i) {
        sums[i] =
            fma(x, V::load(weights + i / kVectors * panel_size + i % kVectors * V::kLanes, kAll),
                sums[i]);
      }
    }
  }
  finish(sums, block.epilogue, block.residual != nullptr,
         [&](int i) { return load(block.residual + block.residual_offsets[0], i); });
  float* output = block.output + block.output_offsets[0] + channel;
  RUSH_UNROLL for (int i = 0; i < kSums; ++i) sums[i].store(output + i * V::kLanes, kAll);
}

// Returns the channels that it has covered, which are none unless there is just one pixel.
template <class V, class W>
RUSH_INLINE int64_t gemm_rows(const WindowBlock& block, const W* panels) {
  constexpr int64_t kRowChannels = kRowPanels<V> * kPanel;
  int64_t channel = 0;
  for (; block.pixels == 1 && channel + kRowChannels <= block.channels; channel += kRowChannels) {
    gemm_row<V>(block, panels, channel);
  }
  return channel;
}

template <class V>
void gemm(const WindowBlock& block) {
  for (int64_t channel = gemm_rows<V>(block, block.weights); channel < block.channels;
       channel += kPanel) {
    const int64_t width = smaller(kPanel, block.channels - channel);
    const auto partial = static_cast<int>(width % V::kLanes);
    for_register_tiles<V>(block.pixels, width, [&](auto r, auto n, int64_t pixel, int64_t tiles) {
      constexpr int kRows = decltype(r)::kValue;
      constexpr int kVectors = decltype(n)::kValue;
      if (partial == 0)
        return gemm_tiles<V, kRows, kVectors>(block, block.weights, channel, pixel, tiles, kAll);
      gemm_tiles<V, kRows, kVectors>(block, block.weights, channel, pixel, tiles, partial);
    });
  }
  activate_block<V>(block);
}

// With few output channels the lanes run along the input's channels instead, and are summed last.
template <class V, int R, int C>
RUSH_KERNEL void thin_tiles(const WindowBlock& block) {
  for (int64_t pixel = 0; pixel < block.pixels; pixel += R) {
    // A last, short tile repeats its final pixel.
    const auto pixel_at = [&](int r) { return smaller(pixel + r, block.pixels - 1); };
    V sums[R * C];
    RUSH_UNROLL for (int i = 0; i < R * C; ++i) sums[i] = V::splat(0);
    const float* rows[R];
    RUSH_UNROLL for (int r = 0; r < R; ++r) rows[r] =
        block.input + block.input_offsets[pixel_at(r)];
    for (const Tap* tap = block.taps; tap != block.taps + block.tap_count; ++tap) {
      for_vectors<V>(tap->length, [&](int64_t k, auto lanes) {
        V w[C];
        RUSH_UNROLL for (int c = 0; c < C; ++c) {
          w[c] = V::load(block.weights + c * block.depth + tap->weight + k, lanes);
        }
        RUSH_UNROLL for (int r = 0; r < R; ++r) {
          const V x = V::load(rows[r] + tap->input + k, lanes);
          RUSH_UNROLL for (int c = 0; c < C; ++c) sums[r * C + c].add_product(x, w[c]);
        }
      });
    }
    float totals[R * C];
    RUSH_UNROLL for (int i = 0; i < R * C; ++i) totals[i] = sum(sums[i]);
    for (int i = 0; i < smaller(R, block.pixels - pixel) * C; ++i) {
      const int64_t at = pixel + i / C;
      const int c = i % C;
      V value[] = {V::splat(block.bias != nullptr ? totals[i] + block.bias[c] : totals[i])};
      finish(value, block.epilogue, block.residual != nullptr,
             [&](int) { return V::splat(block.residual[block.residual_offsets[at] + c]); });
      value[0].store(block.output + block.output_offsets[at] + c, 1);
    }
  }
}

template <class V>
void thin(const WindowBlock& block) {
  with_count<kMostThinChannels>(block.channels, [&](auto channels) {
    constexpr int kChannels = decltype(channels)::kValue;
    constexpr int kRowsByChannels[] = {0, 8, 6, 4, 2};
    thin_tiles<V, kRowsByChannels[kChannels], kChannels>(block);
  });
  activate_block<V>(block);
}

}  // namespace rush::kernels::simd
