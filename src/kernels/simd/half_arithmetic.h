#pragma once

// Convolutions that multiply in float16. They are templates over a vector H of kHalfLanes halves:
//
//   Floats                      the vector type of floats, with half as many lanes
//   kLanes, kTileRows, splat, load, store, fma, max, min, add_product, add_lane_product
//                               as in common.h; load and store take halves, and load floats too
//   broadcast(pointer)          one half in every lane
//   make_room_for_lanes()       a hint, before the first operands of add_lane_product are loaded
//   widened(i)                  the lower or upper lanes, as Floats
//   largest_size(a, b)          the larger of a and |b|, where NaN is above infinity
//   largest_lane                by the same order

#include "kernels/simd/channelwise.h"
#include "kernels/simd/halves.h"

namespace rush::kernels::simd {

template <class H>
RUSH_KERNEL uint16_t narrow_and_measure(const Plane& plane) {
  H largest = H::splat(0);
  convert_plane<H, uint16_t, float>(plane, [&](H x) { largest = largest_size(largest, x); });
  return largest_lane(largest);
}

// The epilogue of sums that need never leave float16. One that overflows here is clamped anyway.
template <class H, int R, int N>
RUSH_INLINE void finish_halves(const H (&sums)[R * N], const HalfBlock& block, int64_t pixel,
                               int64_t channel) {
  const H low = H::splat(block.epilogue.first.alpha);
  const H high = H::splat(block.epilogue.first.beta);
  H scales[N];
  H bias[N];
  RUSH_UNROLL for (int n = 0; n < N; ++n) {
    scales[n] = H::load(block.half_scales + channel + n * H::kLanes, kAll);
    bias[n] = H::load(block.half_bias + channel + n * H::kLanes, kAll);
  }
  uint16_t* const output = block.half_output + channel;
  const ptrdiff_t* const offsets = block.output_offsets + pixel;
  RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
    const H value = clamp(fma(sums[i], scales[i % N], bias[i % N]), low, high);
    value.store(output + offsets[i / N] + i % N * H::kLanes, kAll);
  }
}

// The epilogue in float32, of R pixels by N vectors. Only a lone vector can be partial.
template <class V, int R, int N, class Lanes>
RUSH_INLINE void finish_floats(V (&values)[R * N], const HalfBlock& block, int64_t pixel,
                               int64_t channel, Lanes lanes) {
  const auto load = [&](const float* row, int n) {
    return V::load(row + channel + n * V::kLanes, lanes);
  };
  RUSH_UNROLL for (int n = 0; n < N; ++n) {
    const V scale = load(block.scales, n);
    const V bias = block.bias != nullptr ? load(block.bias, n) : V::splat(0);
    RUSH_UNROLL for (int r = 0; r < R; ++r) values[r * N + n] = fma(values[r * N + n], scale, bias);
  }
  finish(values, block.epilogue, block.residual != nullptr, [&](int i) {
    return load(block.residual + block.residual_offsets[pixel + i / N], i % N);
  });
  const auto store = [&, offsets = block.output_offsets + pixel](auto* output, auto stored) {
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
      values[i].store(output + offsets[i / N] + i % N * V::kLanes, stored);
    }
  };
  if (block.half_output != nullptr) return store(block.half_output + channel, kAll);
  store(block.output + channel, lanes);
}

// `totals` has a panel's row for each pixel.
template <class V>
RUSH_KERNEL void finish_totals(const float* totals, const HalfBlock& block, int64_t pixel,
                               int64_t pixels, int64_t channel) {
  constexpr int kRows = 4;
  constexpr int kVectors = kPanel / V::kLanes;
  const int64_t width = smaller(kPanel, block.channels - channel);
  const int64_t end = pixel + pixels;
  for (; width == kPanel && pixel + kRows <= end; pixel += kRows, totals += kRows * kPanel) {
    V values[kRows * kVectors];
    RUSH_UNROLL for (int i = 0; i < kRows * kVectors; ++i) {
      values[i] = V::load(totals + i * V::kLanes, kAll);
    }
    finish_floats<V, kRows, kVectors>(values, block, pixel, channel, kAll);
  }
  for (; pixel < end; ++pixel, totals += kPanel) {
    for_vectors<V>(width, [&](int64_t i, auto lanes) {
      V value[] = {V::load(totals + i, kAll)};
      finish_floats<V, 1, 1>(value, block, pixel, channel + i, lanes);
    });
  }
}

// R rows by N vectors of float16 sums, held in registers.
template <class H, int R, int N>
struct HalfTile {
  using V = typename H::Floats;

  H sums[R * N];

  // Adds rows[r][begin, end) times as many rows of a weight panel, and fetches a line that is
  // `ahead` of every eighth.
  RUSH_INLINE void accumulate(const uint16_t* const (&rows)[R], ptrdiff_t begin, ptrdiff_t end,
                              const uint16_t* weights, ptrdiff_t ahead) {
    ptrdiff_t k = begin;
    RUSH_NO_UNROLL for (; k + H::kLanes <= end; k += H::kLanes, weights += H::kLanes * kPanel) {
      H::make_room_for_lanes();
      RUSH_PREFETCH(weights + ahead);
      const WeightRow w = load_row(weights);
      H x[R];
      RUSH_UNROLL for (int r = 0; r < R; ++r) x[r] = H::load(rows[r] + k, kAll);
      add_lanes<0>(x, w, weights);
    }
    RUSH_NO_UNROLL for (; k < end; ++k, weights += kPanel) {
      const WeightRow w = load_row(weights);
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        const H x = H::broadcast(rows[r] + k);
        RUSH_UNROLL for (int n = 0; n < N; ++n) sums[r * N + n].add_product(x, w.vectors[n]);
      }
    }
  }

  // Puts the sums, with what is there if `Adding`, into a panel's row of floats for each row.
  template <bool Adding>
  RUSH_INLINE void carry(float* totals) const {
    RUSH_UNROLL for (int i = 0; i < 2 * R * N; ++i) {
      float* total = totals + i / (2 * N) * kPanel + i % (2 * N) * V::kLanes;
      const V sum = sums[i / 2].widened(i % 2);
      (Adding ? sum + V::load(total, kAll) : sum).store(total, kAll);
    }
  }

 private:
  struct WeightRow {
    H vectors[N];
  };

  RUSH_INLINE static WeightRow load_row(const uint16_t* weights) {
    WeightRow row;
    RUSH_UNROLL for (int n = 0; n < N; ++n) row.vectors[n] = H::load(weights + n * H::kLanes, kAll);
    return row;
  }

  // Each row of weights is loaded a step early, since a small core would wait for it.
  template <int Lane>
  RUSH_INLINE void add_lanes(const H (&x)[R], const WeightRow& w, const uint16_t* weights) {
    constexpr bool kMore = Lane + 1 < H::kLanes;
    const WeightRow next = kMore ? load_row(weights + (Lane + 1) * kPanel) : w;
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
      sums[i].template add_lane_product<Lane>(x[i / N], w.vectors[i % N]);
    }
    if constexpr (kMore) add_lanes<Lane + 1>(x, next, weights);
  }
};

// `tiles` register tiles down one panel.
template <class H, int R, int N>
RUSH_KERNEL void half_tiles(const HalfBlock& block, int64_t channel, int64_t pixel, int64_t tiles) {
  const uint16_t* const weights = block.half_weights + channel * block.depth;
  const Tap* const last_tap = block.taps + block.tap_count;
  const bool more_panels = channel + kPanel < block.following_channels;
  alignas(kLineFloats * sizeof(float)) float totals[R * kPanel];
  for (; tiles > 0; --tiles, pixel += R) {
    // Each tile fetches every fourth line of the next panel.
    const ptrdiff_t ahead = more_panels ? (block.depth + tiles % 4 * 2) * kPanel : 0;
    const uint16_t* rows[R];
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      rows[r] = block.half_input + block.input_offsets[pixel + r];
    }
    const Tap* tap = block.taps;
    ptrdiff_t done = 0;  // of that tap
    for (bool first = true;; first = false) {
      HalfTile<H, R, N> tile;
      RUSH_UNROLL for (H& sum : tile.sums) sum = H::splat(0);
      for (ptrdiff_t room = kHalfSumLength; tap != last_tap;) {
        const ptrdiff_t length = smaller(tap->length - done, kHalfSumLength);
        if (length > room) break;
        room -= length;
        tile.accumulate(rows, tap->input + done, tap->input + done + length,
                        weights + (tap->weight + done) * kPanel, ahead);
        done = done + length < tap->length ? done + length : 0;
        if (done == 0) ++tap;
      }
      if (first && tap == last_tap && block.half_scales != nullptr) {
        finish_halves<H, R, N>(tile.sums, block, pixel, channel);
        break;
      }
      first ? tile.template carry<false>(totals) : tile.template carry<true>(totals);
      if (tap != last_tap) continue;
      finish_totals<typename H::Floats>(totals, block, pixel, R, channel);
      break;
    }
  }
}

template <class H>
void half_gemm(const HalfBlock& block) {
  for (int64_t channel = 0; channel < block.channels; channel += kPanel) {
    const int64_t width = smaller(kPanel, block.channels - channel);
    for_register_tiles<H>(block.pixels, width, [&](auto r, auto n, int64_t pixel, int64_t tiles) {
      half_tiles<H, decltype(r)::kValue, decltype(n)::kValue>(block, channel, pixel, tiles);
    });
  }
  activate_block<typename H::Floats>(block);
}

template <class H>
struct HalfDepthwise {
  template <int Width, int Stride, int R>
  RUSH_KERNEL static void neighbours(const HalfBlock& block, int64_t pixel, int64_t end) {
    const SlidingTaps taps(block);
    const uint16_t* const weights = block.half_weights;
    for (; pixel < end; pixel += R) {
      const uint16_t* const input = block.half_input + block.input_offsets[pixel];
      for_channels<R>(block, pixel, [&](auto& sums, int64_t channel) {
        taps.add<H, Width, Stride>(sums, input + channel, weights + channel, kAll);
      });
    }
  }

  RUSH_KERNEL static void range(const HalfBlock& block, int64_t pixel, int64_t end) {
    for (; pixel + 4 <= end; pixel += 4) any_pixels<4>(block, pixel);
    for (; pixel < end; ++pixel) any_pixels<1>(block, pixel);
  }

 private:
  template <int R>
  RUSH_INLINE static void any_pixels(const HalfBlock& block, int64_t pixel) {
    const uint16_t* rows[R];
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      rows[r] = block.half_input + block.input_offsets[pixel + r];
    }
    for_channels<R>(block, pixel, [&](auto& sums, int64_t channel) {
      for (const Tap* tap = block.taps; tap != block.taps + block.tap_count; ++tap) {
        const H weight = H::load(block.half_weights + tap->weight + channel, kAll);
        RUSH_UNROLL for (int r = 0; r < R; ++r) {
          sums[r] = fma(H::load(rows[r] + tap->input + channel, kAll), weight, sums[r]);
        }
      }
    });
  }

  // `accumulate(sums, channel)` adds the taps of R pixels, for one vector of channels.
  template <int R, class Accumulate>
  RUSH_INLINE static void for_channels(const HalfBlock& block, int64_t pixel,
                                       const Accumulate& accumulate) {
    using V = typename H::Floats;
    for (int64_t channel = 0; channel < block.channels; channel += H::kLanes) {
      H sums[R];
      RUSH_UNROLL for (H& sum : sums) sum = H::splat(0);
      accumulate(sums, channel);
      if (block.half_scales != nullptr) {
        finish_halves<H, R, 1>(sums, block, pixel, channel);
        continue;
      }
      V values[2 * R];
      RUSH_UNROLL for (int i = 0; i < 2 * R; ++i) values[i] = sums[i / 2].widened(i % 2);
      finish_floats<V, R, 2>(values, block, pixel, channel, kAll);
    }
  }
};

template <class H>
void half_depthwise(const HalfBlock& block) {
  walk_depthwise<HalfDepthwise<H>>(block);
  activate_block<typename H::Floats>(block);
}

template <class H>
consteval HalfArithmetic make_half_arithmetic() {
  static_assert(H::kLanes == kHalfLanes && H::kLanes == 2 * H::Floats::kLanes);
  return {.narrow = narrow_and_measure<H>, .gemm = half_gemm<H>, .depthwise = half_depthwise<H>};
}

}  // namespace rush::kernels::simd
