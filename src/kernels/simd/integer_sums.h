#pragma once

// The integer kernels are templates over a vector of int32, I, which a folder in ../isa defines:
//
//   Floats, kLanes              the vector of as many floats
//   Code                        the type of input that its multiplications take
//   kVectors                    in a row of a register tile
//   splat, load, store, - *     these wrap around
//   to_floats()
//   load_codes(from, lanes, flip)   unsigned bytes, after an XOR
//   Encoder(range).store<N>(to, floats, count)   rounds up to kVectors vectors to `count` codes
//   look_up(from, to, table)    kTableLanes bytes at once
//   Bytes                       a running maximum of codes: `raise_to(from, flip)`, and `store`
//   Shorts                      2 * kLanes numbers of 9 bits, with `inputs(from, lanes, zero)`,
//                               `weights(from, zeros)` and `add_product(two sums, input, weight)`

#include "kernels/integer_kernels.h"
#include "kernels/simd/common.h"

namespace rush::kernels::simd {

// For the tiles that store_sums leaves. Few are such, so it is compiled only once.
template <class I>
RUSH_KERNEL void store_wide_sums(const CodeBlock& block, const int32_t* sums, int64_t pixel,
                                 int64_t pixels, int64_t channel, int count, int row_stride) {
  using V = typename I::Floats;
  const WindowBlock& window = *block.window;
  const Epilogue epilogue = window.epilogue;
  for (; pixels > 0; --pixels, ++pixel, sums += row_stride) {
    const ptrdiff_t place = window.output_offsets[pixel] + channel;
    if (block.sums_as == SumsAs::kIntegers) {
      int32_t* output = static_cast<int32_t*>(block.output) + place;
      for (int i = 0; i < count; ++i) output[i] = sums[i];
      continue;
    }
    float* const output = static_cast<float*>(block.output) + place;
    const float* const scales = block.scales + channel;
    const float* const shifts = block.shifts != nullptr ? block.shifts + channel : nullptr;
    const float* const residual = window.residual != nullptr
                                      ? window.residual + window.residual_offsets[pixel] + channel
                                      : nullptr;
    for_vectors<V>(count, [&](int64_t i, auto lanes) {
      V value[] = {I::load(sums + i).to_floats() * V::load(scales + i, kAll)};
      if (shifts != nullptr) value[0] = value[0] + V::load(shifts + i, kAll);
      finish(value, epilogue, residual != nullptr,
             [&](int) { return V::load(residual + i, lanes); });
      value[0].store(output + i, lanes);
    });
  }
}

// Stores R pixels' sums, of which the first `count` in each row matter.
template <class I, int R, int N>
RUSH_INLINE void store_sums(const CodeBlock& block, const I (&sums)[R * N], int64_t pixel,
                            int64_t channel, int count) {
  using V = typename I::Floats;
  const bool encodes = block.sums_as == SumsAs::kCodes;
  if (!encodes && (N < I::kVectors || count < N * I::kLanes || block.sums_as != SumsAs::kFloats)) {
    alignas(64) int32_t spilled[R * N * I::kLanes];
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) sums[i].store(spilled + i * I::kLanes);
    return store_wide_sums<I>(block, spilled, pixel, R, channel, count, N * I::kLanes);
  }
  V values[R * N];
  RUSH_UNROLL for (int n = 0; n < N; ++n) {
    const V scale = V::load(block.scales + channel + n * I::kLanes, kAll);
    RUSH_UNROLL for (int i = n; i < R * N; i += N) values[i] = sums[i].to_floats() * scale;
  }
  if (block.shifts != nullptr) {
    RUSH_UNROLL for (int n = 0; n < N; ++n) {
      const V shift = V::load(block.shifts + channel + n * I::kLanes, kAll);
      RUSH_UNROLL for (int i = n; i < R * N; i += N) values[i] = values[i] + shift;
    }
  }
  const WindowBlock& window = *block.window;
  const ptrdiff_t* const offsets = window.output_offsets + pixel;
  if (!encodes) {
    finish(values, window.epilogue, window.residual != nullptr, [&](int i) {
      const float* row = window.residual + window.residual_offsets[pixel + i / N];
      return V::load(row + channel + i % N * I::kLanes, kAll);
    });
    float* const reals = static_cast<float*>(block.output) + channel;
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      float* const row = reals + offsets[r];
      RUSH_UNROLL for (int n = 0; n < N; ++n) values[r * N + n].store(row + n * I::kLanes, kAll);
    }
    return;
  }
  const typename I::Encoder encoder(block.range);
  uint8_t* const output = static_cast<uint8_t*>(block.output) + channel;
  RUSH_UNROLL for (int r = 0; r < R; ++r) {
    encoder.template store<N>(output + offsets[r], values + r * N, count);
  }
}

// For instruction sets that cannot mask bytes. A copy of its own for each, as it is not inlined.
template <class I>
RUSH_KERNEL void copy_few_bytes(void* to, const void* from, int count) {
  for (int i = 0; i < count; ++i)
    static_cast<uint8_t*>(to)[i] = static_cast<const uint8_t*>(from)[i];
}

// The `lanes` bytes at `from`, where a whole vector's can be read: `spare` has room for one.
template <class I>
RUSH_INLINE const uint8_t* readable(const uint8_t* from, AllLanes /*lanes*/, uint8_t* /*spare*/) {
  return from;
}
template <class I>
RUSH_INLINE const uint8_t* readable(const uint8_t* from, int lanes, uint8_t* spare) {
  copy_few_bytes<I>(spare, from, lanes);
  return spare;
}

}  // namespace rush::kernels::simd
