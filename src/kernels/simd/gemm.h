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

// A part of a block's sums: some channels, over a stretch of the taps.
template <class W>
struct GemmSlice {
  const W* weights;  // of the first channel's panel
  int64_t channel;
  const Tap* taps;
  const Tap* taps_end;
  // The sums of the stretches before, and where to leave them for those after; either may be null.
  const float* carried_in;
  float* carried_out;
  // The next slice's weights, in each panel. They may well be out in memory, so all the tiles fetch
  // them at an even pace, of so many bytes for each unrolled step.
  const char* upcoming;
  ptrdiff_t fetch_step;
  int64_t lead;  // how many register tiles ahead the pixels are fetched
};

// `tiles` register tiles, one below the other. Only the last vector of a row can be partial.
template <class V, int R, int N, class W, class Lanes>
RUSH_KERNEL void gemm_tiles(const WindowBlock& block, GemmSlice<W>& slice, int64_t pixel,
                            int64_t tiles, Lanes last_lanes) {
  using Tile = RegisterTile<V, R, N>;
  const auto load = [&](const float* row, int n) {
    const float* from = row + slice.channel + n * V::kLanes;
    return n + 1 < N ? V::load(from, kAll) : V::load(from, last_lanes);
  };
  const ptrdiff_t panel_stride = block.depth * kPanel;
  const ptrdiff_t fetch_step = slice.fetch_step;
  const char* upcoming = slice.upcoming;
  const auto fetch = [&] {
    RUSH_UNROLL for (int panel = 0; panel < Tile::kPanels; ++panel) {
      RUSH_PREFETCH_FAR(reinterpret_cast<const W*>(upcoming) + panel * panel_stride);
    }
    upcoming += fetch_step;
  };
  const ptrdiff_t input_ahead = pixels_ahead(block.input_offsets, block.pixels, R * slice.lead);
  const auto fetch_results = [&](const float* data, const ptrdiff_t* offsets) {
    data += slice.channel + pixels_ahead(offsets, block.pixels, R * slice.lead);
    RUSH_UNROLL for (int i = 0; i < R * Tile::kPanels; ++i) {
      RUSH_PREFETCH(data + offsets[pixel + i / Tile::kPanels] + i % Tile::kPanels * kPanel);
    }
  };
  for (; tiles > 0; --tiles, pixel += R) {
    if (slice.carried_out == nullptr) {
      fetch_results(block.output, block.output_offsets);
      if (block.residual != nullptr) fetch_results(block.residual, block.residual_offsets);
    }
    Tile tile;
    if (slice.carried_in != nullptr) {
      const float* carried = slice.carried_in + pixel * N * V::kLanes;
      RUSH_UNROLL for (int i = 0; i < R * N; ++i) tile.sums[i] =
          V::load(carried + i * V::kLanes, kAll);
    } else {
      RUSH_UNROLL for (int n = 0; n < N; ++n) {
        const V bias = block.bias != nullptr ? load(block.bias, n) : V::splat(0);
        RUSH_UNROLL for (int r = 0; r < R; ++r) tile.sums[r * N + n] = bias;
      }
    }
    const float* rows[R];
    RUSH_UNROLL for (int r = 0; r < R; ++r) rows[r] = block.input + block.input_offsets[pixel + r];
    for (const Tap* tap = slice.taps; tap != slice.taps_end; ++tap) {
      const W* weights = slice.weights + tap->weight * kPanel;
      const ptrdiff_t end = tap->input + tap->length;
      for (ptrdiff_t k = tap->input; k < end; k += kLineFloats, weights += kLineFloats * kPanel) {
        RUSH_UNROLL for (int r = 0; r < R; ++r) RUSH_PREFETCH(rows[r] + (k + input_ahead));
        tile.accumulate(rows, k, smaller(k + kLineFloats, end), weights, panel_stride, fetch);
      }
    }
    if (slice.carried_out != nullptr) {
      float* carried = slice.carried_out + pixel * N * V::kLanes;
      RUSH_UNROLL for (int i = 0; i < R * N; ++i) tile.sums[i].store(carried + i * V::kLanes, kAll);
      continue;
    }
    finish(tile.sums, block.epilogue, block.residual != nullptr, [&](int i) {
      return load(block.residual + block.residual_offsets[pixel + i / N], i % N);
    });
    float* const output = block.output + slice.channel;
    const ptrdiff_t* const offsets = block.output_offsets + pixel;
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      float* row = output + offsets[r];
      RUSH_UNROLL for (int n = 0; n + 1 < N; ++n) {
        tile.sums[r * N + n].store(row + n * V::kLanes, kAll);
      }
      tile.sums[r * N + N - 1].store(row + (N - 1) * V::kLanes, last_lanes);
    }
  }
  slice.upcoming = upcoming;
}

// Hands out a block's taps in stretches of about the same length, cutting a tap where it must.
template <class V>
class Stretches {
 public:
  RUSH_INLINE Stretches(const WindowBlock& block, int64_t longest)
      : next_(block.taps), end_(block.taps + block.tap_count), longest_(longest) {}

  RUSH_INLINE bool done() const { return next_ == end_; }
  // Of the first weight that is left.
  RUSH_INLINE ptrdiff_t next_weight() const { return next_->weight + used_; }

  template <class W>
  RUSH_INLINE void take(GemmSlice<W>& slice) {
    Tap* tap = taps_;
    for (int64_t room = longest_; room > 0 && !done() && tap != taps_ + kMostTaps; ++tap) {
      const auto length = static_cast<ptrdiff_t>(smaller(room, next_->length - used_));
      *tap = {next_->input + used_, next_->weight + used_, length};
      room -= length;
      used_ += length;
      if (used_ < next_->length) continue;
      used_ = 0;
      ++next_;
    }
    slice.taps = taps_;
    slice.taps_end = tap;
  }

 private:
  static constexpr int kMostTaps = 16;

  const Tap* next_;
  const Tap* end_;
  int64_t longest_;
  ptrdiff_t used_ = 0;
  Tap taps_[kMostTaps];
};

// Calls `multiply(slice, width)` for all the channels from `channel` on. A deep filter is taken in
// stretches whose weights stay in cache for all the pixels; that changes no sum's order.
template <class V, class W, class Multiply>
RUSH_INLINE void for_slices(const WindowBlock& block, const W* panels, int64_t channel,
                            const Multiply& multiply) {
  constexpr int64_t kWidest = int64_t{V::kTilePanels} * kPanel;
  constexpr int64_t kStepWeights = RegisterTile<V, 1, 1>::kUnroll * kPanel;
  // In multiply-adds of one row, about as long as memory takes to answer.
  constexpr int64_t kFetchedAhead = 256;
  alignas(sizeof(float) * kLineFloats) float carried[kMostBlockPixels * kWidest];
  const int64_t tiles = (block.pixels + V::kTileRows - 1) / V::kTileRows;
  const int64_t count = block.stretch > 0 && tiles > 1 ? (block.depth - 1) / block.stretch + 1 : 1;
  while (channel < block.channels) {
    const int64_t width = next_tile_width<V>(block.channels - channel);
    const W* const weights = panels + channel * block.depth;
    const bool more_panels = channel + width < block.following_channels;
    const W* const following = more_panels ? weights + width * block.depth : weights;
    GemmSlice<W> slice{weights, channel, block.taps, block.taps + block.tap_count};
    const auto run = [&](const W* upcoming) {
      slice.upcoming = reinterpret_cast<const char*>(upcoming);
      multiply(slice, width);
    };
    slice.fetch_step = (kStepWeights + tiles - 1) / tiles * sizeof(W);
    slice.lead = kFetchedAhead / (block.depth * (width + kPanel - 1) / V::kLanes + kPanel) + 1;
    if (count <= 1) {
      run(following);
    } else {
      Stretches<V> stretches(block, (block.depth / count / kLineFloats + 1) * kLineFloats);
      do {
        stretches.take(slice);
        slice.carried_out = stretches.done() ? nullptr : carried;
        run(stretches.done() ? following : weights + stretches.next_weight() * kPanel);
        slice.carried_in = carried;
      } while (!stretches.done());
    }
    channel += width;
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
  const auto multiply = [&](GemmSlice<float>& slice, int64_t width) {
    const auto last_lanes = static_cast<int>((width - 1) % V::kLanes + 1);
    for_register_tiles<V>(block.pixels, width, [&](auto r, auto n, int64_t pixel, int64_t tiles) {
      constexpr int kRows = decltype(r)::kValue;
      constexpr int kVectors = decltype(n)::kValue;
      if (last_lanes == V::kLanes)
        return gemm_tiles<V, kRows, kVectors>(block, slice, pixel, tiles, kAll);
      gemm_tiles<V, kRows, kVectors>(block, slice, pixel, tiles, last_lanes);
    });
  };
  for_slices<V>(block, block.weights, gemm_rows<V>(block, block.weights), multiply);
  activate_block<V>(block);
}

// With few output channels the lanes run along the input's channels instead, and are summed last.
template <class V, int R, int C>
RUSH_KERNEL void thin_tiles(const WindowBlock& block) {
  const ptrdiff_t ahead = pixels_ahead(block.input_offsets, block.pixels, 2 * R);
  for (int64_t pixel = 0; pixel < block.pixels; pixel += R) {
    // A last, short tile repeats its final pixel.
    const auto pixel_at = [&](int r) { return smaller(pixel + r, block.pixels - 1); };
    V sums[R * C];
    RUSH_UNROLL for (int i = 0; i < R * C; ++i) sums[i] = V::splat(0);
    const float* rows[R];
    RUSH_UNROLL for (int r = 0; r < R; ++r) rows[r] =
        block.input + block.input_offsets[pixel_at(r)];
    if (block.tap_count > 0) {
      // The other taps' inputs have been some earlier pixel's last.
      const Tap& last = block.taps[block.tap_count - 1];
      const ptrdiff_t end = last.input + last.length;
      for (ptrdiff_t k = end - smaller(last.length, ahead / (2 * R)); k < end; k += kLineFloats) {
        RUSH_UNROLL for (int r = 0; r < R; ++r) RUSH_PREFETCH(rows[r] + (k + ahead));
      }
    }
    for (const Tap* tap = block.taps; tap != block.taps + block.tap_count; ++tap) {
      const float* inputs[R];
      RUSH_UNROLL for (int r = 0; r < R; ++r) inputs[r] = stepped(rows[r], tap->input);
      const float* weights[C];
      RUSH_UNROLL for (int c = 0; c < C; ++c) {
        weights[c] = stepped(block.weights, c * block.depth + tap->weight);
      }
      for_vectors<V>(tap->length, [&](int64_t k, auto lanes) {
        V w[C];
        RUSH_UNROLL for (int c = 0; c < C; ++c) w[c] = V::load(weights[c] + k, lanes);
        RUSH_UNROLL for (int r = 0; r < R; ++r) {
          const V x = V::load(inputs[r] + k, lanes);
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
    // By the number of channels, for 16 registers and for 32.
    constexpr int kRows[2][kMostThinChannels] = {{8, 6, 4, 2}, {8, 8, 8, 6}};
    thin_tiles<V, kRows[V::kRegisters == 32 ? 1 : 0][kChannels - 1], kChannels>(block);
  });
  activate_block<V>(block);
}

}  // namespace rush::kernels::simd
