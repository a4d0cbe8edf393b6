#pragma once

// Windows of codes that treat each channel on its own: depthwise convolution and pooling.

#include "kernels/simd/integer_sums.h"

namespace rush::kernels::simd {

// Calls `body(channel, lanes, count)` for each two vectors of channels; the last may be partial.
template <class I, class Body>
RUSH_INLINE void for_channel_pairs(int64_t channels, const Body& body) {
  constexpr int kWidth = 2 * I::kLanes;
  int64_t channel = 0;
  for (; channel + kWidth <= channels; channel += kWidth) body(channel, kAll, kWidth);
  const auto rest = static_cast<int>(channels - channel);
  if (rest > 0) body(channel, rest, rest);
}

template <class I, int R>
RUSH_INLINE void start_sums(const CodeBlock& block, int64_t channel, I (&sums)[2 * R]) {
  RUSH_UNROLL for (int i = 0; i < 2 * R; ++i) {
    sums[i] = I::load(block.starts + channel + i % 2 * I::kLanes);
  }
}

// R pixels that may lie anywhere.
template <class I, bool Weighted, int R>
RUSH_KERNEL void channelwise_codes(const CodeBlock& block, int64_t pixel) {
  using Shorts = typename I::Shorts;
  const WindowBlock& window = *block.window;
  const uint8_t* rows[R];
  RUSH_UNROLL for (int r = 0; r < R; ++r) rows[r] = block.input + window.input_offsets[pixel + r];
  const Shorts zero = Shorts::splat(block.input_zero);
  for_channel_pairs<I>(window.channels, [&](int64_t channel, auto lanes, int count) {
    I sums[2 * R];
    start_sums<I, R>(block, channel, sums);
    const Shorts weight_zeros = block.weight_zeros != nullptr
                                    ? Shorts::load(block.weight_zeros + channel)
                                    : Shorts::splat(0);
    for (const Tap* tap = window.taps; tap != window.taps + window.tap_count; ++tap) {
      const Shorts weight =
          Weighted ? Shorts::weights(block.weights + tap->weight + channel, weight_zeros)
                   : Shorts::splat(1);
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        const Shorts x = Shorts::inputs(rows[r] + tap->input + channel, lanes, zero);
        Shorts::add_product(sums + 2 * r, x, weight);
      }
    }
    store_sums<I, R, 2>(block, sums, pixel, channel, count);
  });
}

template <class I, bool Weighted>
void channelwise_code_range(const CodeBlock& block, int64_t pixel, int64_t end) {
  for (; pixel + 4 <= end; pixel += 4) channelwise_codes<I, Weighted, 4>(block, pixel);
  for (; pixel < end; ++pixel) channelwise_codes<I, Weighted, 1>(block, pixel);
}

inline constexpr int kSlidingCodes = 4;

// Neighbours along a row, which load each input once for all the windows that hold it. There are
// at least kSlidingCodes of them, and the last tile overlaps the one before.
template <class I, int Width, int Stride>
RUSH_KERNEL void sliding_codes(const CodeBlock& block, int64_t first, int64_t end) {
  using Shorts = typename I::Shorts;
  constexpr int kRows = kSlidingCodes;
  const WindowBlock& window = *block.window;
  const Tap* const taps = window.taps;
  const Tap* const taps_end = taps + window.tap_count;
  const ptrdiff_t step = taps[1].input - taps[0].input;
  const ptrdiff_t weight_step = taps[1].weight - taps[0].weight;
  const Shorts zero = Shorts::splat(block.input_zero);
  for (; first < end; first += kRows) {
    const int64_t pixel = smaller(first, end - kRows);
    const uint8_t* const input = block.input + window.input_offsets[pixel];
    for_channel_pairs<I>(window.channels, [&](int64_t channel, auto lanes, int count) {
      I sums[2 * kRows];
      start_sums<I, kRows>(block, channel, sums);
      const Shorts weight_zeros = block.weight_zeros != nullptr
                                      ? Shorts::load(block.weight_zeros + channel)
                                      : Shorts::splat(0);
      for (const Tap* tap = taps; tap != taps_end; tap += Width) {
        Shorts weights[Width];
        RUSH_UNROLL for (int k = 0; k < Width; ++k) {
          weights[k] = Shorts::weights(block.weights + tap->weight + k * weight_step + channel,
                                       weight_zeros);
        }
        const uint8_t* from = input + tap->input + channel;
        RUSH_UNROLL for (int place = 0; place < (kRows - 1) * Stride + Width; ++place) {
          const Shorts x = Shorts::inputs(from + place * step, lanes, zero);
          RUSH_UNROLL for (int r = 0; r < kRows; ++r) {
            const int k = place - r * Stride;
            if (k >= 0 && k < Width) Shorts::add_product(sums + 2 * r, x, weights[k]);
          }
        }
      }
      store_sums<I, kRows, 2>(block, sums, pixel, channel, count);
    });
  }
}

template <class I, int Width, int Stride>
void slide_codes(const CodeBlock& block) {
  const WindowBlock& window = *block.window;
  const ptrdiff_t* offsets = window.input_offsets;
  const ptrdiff_t spacing = Stride * (window.taps[1].input - window.taps[0].input);
  for (int64_t pixel = 0; pixel < window.pixels;) {
    int64_t end = pixel + 1;
    while (end < window.pixels && offsets[end] - offsets[end - 1] == spacing) ++end;
    // A residual may be the output, and then no pixel can be written twice.
    const int64_t rest = (end - pixel) % kSlidingCodes;
    const bool overlaps = rest > 1 && end - pixel > kSlidingCodes && window.residual == nullptr;
    const int64_t slid = overlaps ? end : end - rest;
    if (slid > pixel) sliding_codes<I, Width, Stride>(block, pixel, slid);
    channelwise_code_range<I, true>(block, slid, end);
    pixel = end;
  }
}

template <class I>
void integer_depthwise(const CodeBlock& block) {
  const WindowBlock& window = *block.window;
  const auto is = [&](int width, int stride) {
    return window.row_taps == width && window.row_stride == stride && window.tap_count > 0;
  };
  if (is(3, 1)) return slide_codes<I, 3, 1>(block);
  if (is(3, 2)) return slide_codes<I, 3, 2>(block);
  if (is(5, 1)) return slide_codes<I, 5, 1>(block);
  channelwise_code_range<I, true>(block, 0, window.pixels);
}

template <class I>
void sum_pool(const CodeBlock& block) {
  for (int64_t pixel = 0; pixel < block.window->pixels; ++pixel) {
    channelwise_codes<I, false, 1>(block, pixel);
  }
}

template <class I>
RUSH_KERNEL void max_pool_codes(const CodeBlock& block) {
  using Bytes = typename I::Bytes;
  const WindowBlock& window = *block.window;
  const Tap* const taps_end = window.taps + window.tap_count;
  const int64_t channels = window.channels;
  const uint8_t flip = block.range.flip;
  for (int64_t pixel = 0; pixel < window.pixels; ++pixel) {
    const uint8_t* const input = block.input + window.input_offsets[pixel];
    uint8_t* const output = static_cast<uint8_t*>(block.output) + window.output_offsets[pixel];
    // The last vector overlaps the one before.
    for (int64_t next = 0; channels >= Bytes::kLanes && next < channels; next += Bytes::kLanes) {
      const int64_t channel = smaller(next, channels - Bytes::kLanes);
      Bytes largest{};
      for (const Tap* tap = window.taps; tap != taps_end; ++tap)
        largest.raise_to(input + tap->input + channel, flip);
      largest.store(output + channel, flip);
    }
    for (int64_t channel = 0; channels < Bytes::kLanes && channel < channels; ++channel) {
      uint8_t largest = 0;
      for (const Tap* tap = window.taps; tap != taps_end; ++tap) {
        const uint8_t code = input[tap->input + channel] ^ flip;
        largest = code > largest ? code : largest;
      }
      output[channel] = largest ^ flip;
    }
  }
}

}  // namespace rush::kernels::simd
