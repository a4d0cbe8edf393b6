#pragma once

// From a picture's samples to a tensor's floats, a row at a time.

#include <type_traits>

#include "kernels/media_kernels.h"
#include "kernels/simd/common.h"

namespace rush::kernels::simd {

// Compilers vectorise these loops for each stride that they know. Stride is 0 for any other.
template <class V, class T, int Stride>
RUSH_KERNEL void widen_evenly(const SampleRun& run, float* __restrict output) {
  const auto* samples = static_cast<const T*>(run.data);
  const ptrdiff_t stride = Stride > 0 ? Stride : run.stride;
  const int64_t count = run.count;
  if (!run.halved) {
    for (int64_t i = 0; i < count; ++i) output[i] = samples[i * stride];
    return;
  }
  const int64_t pairs = count / 2;
  for (int64_t i = 0; i < pairs; ++i) output[2 * i] = output[2 * i + 1] = samples[i * stride];
  if (count % 2 != 0) output[count - 1] = samples[pairs * stride];
}

// Picked one by one, which gather instructions do no faster, and then converted together.
template <class V, class T>
RUSH_KERNEL void widen_picked(const SampleRun& run, float* __restrict output) {
  constexpr int64_t kBatch = 512;
  const auto* samples = static_cast<const T*>(run.data);
  T picked[kBatch];
  for (int64_t first = 0; first < run.count; first += kBatch) {
    const int32_t* offsets = run.offsets + first;
    const int64_t count = smaller(kBatch, run.count - first);
    RUSH_UNROLL_FOUR for (int64_t i = 0; i < count; ++i) picked[i] = *stepped(samples, offsets[i]);
    for (int64_t i = 0; i < count; ++i) output[first + i] = picked[i];
  }
}

template <class V>
void widen_samples(const SampleRun& run, float* output) {
  if (run.offsets != nullptr)
    return (run.is_wide ? widen_picked<V, uint16_t> : widen_picked<V, uint8_t>)(run, output);
  if (run.is_wide) return widen_evenly<V, uint16_t, 0>(run, output);
  if (run.stride > 4) return widen_evenly<V, uint8_t, 0>(run, output);
  with_count<4>(run.stride, [&](auto stride) {
    widen_evenly<V, uint8_t, decltype(stride)::kValue>(run, output);
  });
}

template <class V>
RUSH_INLINE void mix_pixels(const ColourMix& mix, V (&pixels)[kColours]) {
  V parts[kColours];
  RUSH_UNROLL for (int c = 0; c < kColours; ++c) parts[c] = max(V::splat(mix.floors[c]), pixels[c]);
  RUSH_UNROLL for (int row = 0; row < kColours; ++row) {
    V value = V::splat(mix.offsets[row]);
    RUSH_UNROLL for (int c = 0; c < kColours; ++c) {
      value = fma(parts[c], V::splat(mix.matrix[row][c]), value);
    }
    pixels[row] = clamp(value, V::splat(0), V::splat(mix.white));
  }
}

template <class V>
RUSH_KERNEL void mix_colours(const ColourMix& given, float* planes, ptrdiff_t plane_stride,
                             int64_t count) {
  const ColourMix mix = given;
  for_vectors<V>(count, [&](int64_t i, auto lanes) {
    V pixels[kColours];
    RUSH_UNROLL for (int c = 0; c < kColours; ++c) pixels[c] =
        V::load(planes + c * plane_stride + i, lanes);
    mix_pixels(mix, pixels);
    RUSH_UNROLL for (int c = 0; c < kColours; ++c) pixels[c].store(planes + c * plane_stride + i,
                                                                   lanes);
  });
}

// Of `value` plus a little `more`. Halves are common, and the picture libraries round them up.
template <class V>
RUSH_INLINE V round_half_up(V value, V more) {
  const V whole = round(value);
  return whole + round(value - whole + more + V::splat(0x1p-23F));
}

// Each weight is split into two parts, whose products and sums fit a float's 24 bits.
template <class V>
struct ExactSum {
  void add(V samples, V weights) {
    const V coarsener = V::splat(3072);  // its last bit is 2^-12
    const V rounded = weights + coarsener - coarsener;
    coarse = fma(samples, rounded, coarse);
    fine = fma(samples, weights - rounded, fine);
  }
  V level() const { return round_half_up(coarse, fine); }

  V coarse = V::splat(0);
  V fine = V::splat(0);
};

template <class V>
struct PlainSum {
  void add(V samples, V weights) { sum = fma(samples, weights, sum); }
  V level() const { return sum; }

  V sum = V::splat(0);
};

template <class V, class Sum>
RUSH_KERNEL void sum_samples(const float* samples, const float* weights, int64_t taps,
                             int64_t count, float* output) {
  for_vectors<V>(count, [&](int64_t i, auto lanes) {
    Sum sum;
    for (int64_t at = i; at < taps * count; at += count)
      sum.add(V::load(samples + at, lanes), V::load(weights + at, lanes));
    sum.level().store(output + i, lanes);
  });
}

template <class V>
void weigh_samples(const float* samples, const float* weights, int64_t taps, int64_t count,
                   bool rounds, float* output) {
  (rounds ? sum_samples<V, ExactSum<V>> : sum_samples<V, PlainSum<V>>)(samples, weights, taps,
                                                                       count, output);
}

template <class V>
RUSH_KERNEL void weigh_rows(const float* rows, const ptrdiff_t* offsets, const float* weights,
                            int64_t taps, int64_t count, float* output) {
  for_vectors<V>(count, [&](int64_t i, auto lanes) {
    ExactSum<V> sum;
    for (int64_t tap = 0; tap < taps; ++tap)
      sum.add(V::load(rows + offsets[tap] + i, lanes), V::splat(weights[tap]));
    sum.level().store(output + i, lanes);
  });
}

// The bytes for one vector lie within a few vectors' worth of the row, from which they are
// shuffled: Windows::pick(bytes, count, offsets, first) gives bytes[offsets[lane] - first] from
// `count` such. Taps and Count are 0 unless they are known.
template <class V, class Windows, class Sum, int Taps, int Count>
RUSH_KERNEL void resize_by_windows(const PickedRow& given, int windows) {
  const PickedRow row = given;
  const ColourMix mix = row.mix != nullptr ? *row.mix : ColourMix{};
  const int count = Count > 0 ? Count : windows;
  const int32_t* order = row.channels[0].offsets;
  const int lowest_lane = order[0] <= order[row.count - 1] ? 0 : V::kLanes - 1;
  for (int64_t next = 0; next < row.count; next += V::kLanes) {
    const int64_t i = smaller(next, row.count - V::kLanes);
    Sum sums[kColours];
    for (int64_t tap = 0; tap < (Taps > 0 ? Taps : row.taps); ++tap) {
      const int64_t at = tap * row.count + i;
      V pixels[kColours];
      RUSH_UNROLL for (int c = 0; c < kColours; ++c) {
        const auto [bytes, offsets, end, later] = row.channels[c];
        const auto first = static_cast<int32_t>(
            smaller(offsets[i + lowest_lane], end - int64_t{count} * V::kLanes * 4));
        // Rows that are skipped hide the next from the processor's own prefetching.
        for (int line = 0; tap == 0 && c < 2 && line < count * V::kLanes * 4; line += 64)
          RUSH_PREFETCH(later + first + line);
        pixels[c] = Windows::pick(bytes + first, count, offsets + at, first);
      }
      if (row.mix != nullptr) mix_pixels(mix, pixels);
      RUSH_UNROLL for (int c = 0; c < kColours; ++c) sums[c].add(
          pixels[c], V::load(row.weights + at, AllLanes{}));
    }
    RUSH_UNROLL for (int c = 0; c < kColours; ++c) sums[c].level().store(
        row.output + c * row.count + i, AllLanes{});
  }
}

template <class V, class Windows>
bool resize_picked(const PickedRow& row) {
  if constexpr (std::is_void_v<Windows>) {
    return false;
  } else {
    constexpr int64_t kWindow = V::kLanes * 4;
    constexpr int64_t kMostWindows = 12;
    const int64_t needed = (row.widest_step * (V::kLanes - 1) + row.widest_taps) / kWindow + 1;
    const auto windows = static_cast<int>(smaller(needed, kMostWindows));
    bool suits = needed <= kMostWindows && row.count >= V::kLanes;
    for (const PickedRow::Channel& channel : row.channels)
      suits = suits && channel.end >= needed * kWindow;
    if (!suits) return false;
    (row.rounds ? resize_by_windows<V, Windows, ExactSum<V>, 0, 0>
     : row.taps == 2 && windows == 2
         ? resize_by_windows<V, Windows, PlainSum<V>, 2, 2>
         : resize_by_windows<V, Windows, PlainSum<V>, 0, 0>)(row, windows);
    return true;
  }
}

template <class V>
RUSH_KERNEL void to_levels(const float* values, int64_t count, const Levels& levels,
                           float* output) {
  const V white = V::splat(levels.white);
  const V scale = V::splat(levels.scale);
  const V offset = V::splat(levels.offset);
  for_vectors<V>(count, [&](int64_t i, auto lanes) {
    const V level =
        round_half_up(clamp(V::load(values + i, lanes), V::splat(0), white), V::splat(0));
    fma(level, scale, offset).store(output + i, lanes);
  });
}

}  // namespace rush::kernels::simd
