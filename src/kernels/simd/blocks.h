#pragma once

// Products with weights that are quantised in blocks. These are templates over a vector W of 32-bit
// words, which a folder in ../isa defines beside its vector of floats:
//
//   Floats                         that vector, of as many lanes
//   kDotRows                       rows of the integer product's register tile
//   splat, load, &, |, >>
//   as_floats, to_floats, rounded  the same bits; the same numbers; from floats, ties to even
//   load_bytes, load_halves        floats from uint8, and from float16
//   store_bytes                    as int8
//   max_bits(a, b), largest(a)     of floats without a sign, among which NaN is the largest
//   add_nibble_dots(codes, x)      adds each word's eight codes times x[0..8), exactly
//   add_byte_dots(codes, x)        the same for its four codes less kByteCentre

#include <cstring>

#include "kernels/block_kernels.h"
#include "kernels/simd/common.h"

namespace rush::kernels::simd {

// How far ahead of their use weights are fetched. Reading them is most of the cost of decoding.
inline constexpr int kWordsAhead = 48;
inline constexpr int kBlocksAhead = 16;
inline constexpr int kBlockFloatRows = 4;

RUSH_INLINE uint32_t four_bytes(const int8_t* from) {
  uint32_t word = 0;
  std::memcpy(&word, from, sizeof word);
  return word;
}

// The same number, which the compiler no longer knows.
RUSH_INLINE uint32_t hidden(uint32_t x) {
#if defined(__GNUC__)
  __asm__("" : "+r"(x));
#endif
  return x;
}

// Walks the blocks of one panel. A `lane` is the first of a vector's channels within the panel.
template <class W, int Bits>
class PanelBlocks {
  using V = typename W::Floats;
  using Zeros = BlockLayout::Zeros;

 public:
  RUSH_INLINE PanelBlocks(const BlockMatrix& matrix, int64_t panel)
      : matrix_(matrix),
        words_(matrix.codes + panel * matrix.layout.words * kPanel),
        depth_(matrix.layout.words * kWordCodes),
        parameter_((panel * matrix.layout.blocks - 1) * kPanel) {}

  // Goes to the next block, or to the first, if there is one.
  RUSH_INLINE bool advance() {
    first_ = end_;
    end_ = smaller(first_ + matrix_.layout.block, depth_);
    parameter_ += kPanel;
    return first_ < depth_;
  }
  // The block's extent along the depth.
  RUSH_INLINE int64_t first() const { return first_; }
  RUSH_INLINE int64_t end() const { return end_; }

  // The words that begin with code k.
  RUSH_INLINE W words(int64_t k, int lane) const {
    return W::load(fetching<kWordsAhead>(words_ + k * (kPanel / kWordCodes), lane));
  }
  RUSH_INLINE V scales(int lane) const {
    if (matrix_.layout.half_scales) return W::load_halves(at<uint16_t>(matrix_.scales, lane));
    return V::load(at<float>(matrix_.scales, lane), kAll);
  }
  RUSH_INLINE V zeros(int lane) const {
    if (matrix_.layout.zeros == Zeros::kUniform) return V::splat(uniform_zero_);
    if (matrix_.layout.zeros == Zeros::kBytes)
      return W::load_bytes(at<uint8_t>(matrix_.zeros, lane));
    return V::load(at<float>(matrix_.zeros, lane), kAll);
  }

 private:
  static constexpr int kWordCodes = 32 / Bits;

  // What is fetched may lie past the weights' end, so its address is worked out as a number.
  template <int RowsAhead, class T>
  RUSH_INLINE static const T* fetching(const T* row, int lane) {
    const uintptr_t ahead = reinterpret_cast<uintptr_t>(row) + sizeof(T) * kPanel * RowsAhead;
    if (lane == 0) RUSH_PREFETCH(reinterpret_cast<const void*>(ahead));  // NOLINT(*-int-to-ptr)
    return row + lane;
  }
  template <class T>
  RUSH_INLINE const T* at(const void* parameters, int lane) const {
    return fetching<kBlocksAhead>(static_cast<const T*>(parameters) + parameter_, lane);
  }

  BlockMatrix matrix_;
  const uint32_t* words_;
  int64_t depth_;
  int64_t parameter_;
  int64_t first_ = 0;
  int64_t end_ = 0;
  float uniform_zero_ = matrix_.layout.uniform_zero;
};

// Gives each code less a whole zero point as a float, exactly, in two instructions. A code stays
// where it is in its half of the word, and one mask both isolates it and leaves the exponent at
// which its lowest bit counts 1. That float is a power of two plus the code.
template <class W, int Bits>
class CodeDecoder {
  using V = typename W::Floats;

 public:
  RUSH_INLINE explicit CodeDecoder(V zero) {
    RUSH_UNROLL for (int place = 0; place < 16; place += Bits) {
      offsets_[place / Bits] = zero + V::splat(static_cast<float>(1 << (kMantissa - place)));
    }
  }

  // `code` should be a constant. What a word's codes share is then worked out once.
  RUSH_INLINE V value(W word, int code) const {
    const int bit = code % 4 * 8 + code / 4 * 4;
    const int place = bit % 16;
    const W half = (bit < 16 ? word : word >> 16) | exponent_;
    const int mask = (127 + kMantissa - place) << kMantissa | ((1 << Bits) - 1) << place;
    return (half & W::splat(mask)).as_floats() - offsets_[place / Bits];
  }

 private:
  static constexpr int kMantissa = 23;

  // Knowing it, GCC would mask first and then set the exponent of each code on its own.
  W exponent_ = W::splat(hidden(0xffU << kMantissa));
  V offsets_[16 / Bits];
};

template <class W>
RUSH_KERNEL void finish_panel(const BlockProductJob& job, int64_t panel, int64_t first_row,
                              int rows, const float (*totals)[kPanel]) {
  using V = typename W::Floats;
  const int64_t channel = panel * kPanel;
  const int64_t width = smaller(kPanel, job.weights.layout.channels - channel);
  for (int64_t row = first_row; row < first_row + rows; ++row, ++totals) {
    for_vectors<V>(width, [&](int64_t i, auto lanes) {
      V value[] = {V::load(*totals + i, kAll)};
      if (job.bias != nullptr) value[0] = value[0] + V::load(job.bias + channel + i, lanes);
      finish(value, job.epilogue, job.residual != nullptr, [&](int) {
        return V::load(job.residual + row * job.residual_stride + channel + i, lanes);
      });
      value[0].store(job.output + row * job.output_stride + channel + i, lanes);
    });
  }
}

// The sums of R rows with one vector of channels, over one block.
template <class W, int Bits, int R>
class FloatBlockSums {
  using V = typename W::Floats;

 public:
  RUSH_INLINE explicit FloatBlockSums(V zero) : decoder_(zero) {
    RUSH_UNROLL for (int i = 0; i < R * kChains; ++i) sums_[i] = V::splat(0);
  }

  // Adds the word's codes times as many elements of each row.
  template <int Code = 0>
  RUSH_INLINE void add(W word, const float* rows, ptrdiff_t stride) {
    const V weight = decoder_.value(word, Code);
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      const float* x = rows + r * stride;
      V& sum = sums_[r * kChains + Code % kChains];
      if constexpr (requires { requires V::kLaneFma; }) {
        sum.template add_lane_product<Code % 4>(V::load(x + Code / 4 * 4, kAll), weight);
      } else {
        sum.add_product(V::splat(x[Code]), weight);
      }
    }
    if constexpr (Code + 1 < 32 / Bits) add<Code + 1>(word, rows, stride);
  }

  RUSH_INLINE V of_row(int r) const {
    V sum = sums_[r * kChains];
    RUSH_UNROLL for (int i = 1; i < kChains; ++i) sum = sum + sums_[r * kChains + i];
    return sum;
  }

 private:
  // Independent sums for each row, so that no multiplication waits for the last.
  static constexpr int kChains = kBlockFloatRows / R;

  CodeDecoder<W, Bits> decoder_;
  V sums_[R * kChains];
};

template <class W, int Bits, int R>
RUSH_KERNEL void float_block_tile(const BlockProductJob& job, int64_t panel, int64_t row) {
  using V = typename W::Floats;
  const ptrdiff_t stride = job.input_stride;
  const float* const input = job.input + row * stride;
  alignas(64) float totals[R][kPanel] = {};
  for (PanelBlocks<W, Bits> block(job.weights, panel); block.advance();) {
    RUSH_NO_UNROLL for (int lane = 0; lane < kPanel; lane += V::kLanes) {
      FloatBlockSums<W, Bits, R> sums(block.zeros(lane));
      RUSH_NO_UNROLL for (int64_t k = block.first(), end = block.end(); k < end; k += 32 / Bits) {
        sums.add(block.words(k, lane), input + k, stride);
      }
      const V scales = block.scales(lane);
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        float* total = totals[r] + lane;
        fma(sums.of_row(r), scales, V::load(total, kAll)).store(total, kAll);
      }
    }
  }
  finish_panel<W>(job, panel, row, R, totals);
}

template <class W, int Bits, int R>
RUSH_KERNEL void integer_block_tile(const BlockProductJob& job, int64_t panel, int64_t row) {
  using V = typename W::Floats;
  constexpr int kVectors = kPanel / V::kLanes;
  const ptrdiff_t stride = job.input_stride;
  const float* const input = job.input + row * stride;
  const auto* parameters = reinterpret_cast<const ActivationBlock*>(input);
  const auto* const codes = reinterpret_cast<const int8_t*>(parameters + job.weights.layout.blocks);
  alignas(64) float totals[R][kPanel] = {};
  for (PanelBlocks<W, Bits> block(job.weights, panel); block.advance(); ++parameters) {
    W dots[R * kVectors];
    RUSH_UNROLL for (int i = 0; i < R * kVectors; ++i) dots[i] = W::splat(0);
    RUSH_NO_UNROLL for (int64_t k = block.first(), end = block.end(); k < end; k += 32 / Bits) {
      RUSH_UNROLL for (int n = 0; n < kVectors; ++n) {
        const W word = block.words(k, n * V::kLanes);
        RUSH_UNROLL for (int r = 0; r < R; ++r) {
          const int8_t* x = codes + r * stride * ptrdiff_t{sizeof(float)} + k;
          Bits == 4 ? dots[n * R + r].add_nibble_dots(word, x)
                    : dots[n * R + r].add_byte_dots(word, x);
        }
      }
    }
    RUSH_UNROLL for (int n = 0; n < kVectors; ++n) {
      const V correction = V::splat(Bits == 4 ? 0 : W::kByteCentre) - block.zeros(n * V::kLanes);
      const V scales = block.scales(n * V::kLanes);
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        const auto& x = *reinterpret_cast<const ActivationBlock*>(
            reinterpret_cast<const float*>(parameters) + r * stride);
        // Only what is exact may be fused, since not every processor can.
        const V centred = fma(correction, V::splat(x.sum), dots[n * R + r].to_floats());
        float* total = totals[r] + n * V::kLanes;
        (V::load(total, kAll) + centred * (scales * V::splat(x.scale))).store(total, kAll);
      }
    }
  }
  finish_panel<W>(job, panel, row, R, totals);
}

// Calls `tile(Count<bits>, Count<rows>, panel, first row)` for each tile of up to `Most` rows.
template <int Most, class Tile>
RUSH_INLINE void for_block_tiles(const BlockProductJob& job, const Tile& tile) {
  for (int64_t panel = job.first_panel; panel < job.end_panel; ++panel) {
    for (int64_t row = 0; row < job.rows; row += Most) {
      with_count<Most>(smaller(job.rows - row, Most), [&](auto rows) {
        job.weights.layout.bits == 4 ? tile(Count<4>{}, rows, panel, row)
                                     : tile(Count<8>{}, rows, panel, row);
      });
    }
  }
}

template <class W>
void float_block_product(const BlockProductJob& job) {
  for_block_tiles<kBlockFloatRows>(job, [&](auto bits, auto rows, int64_t panel, int64_t row) {
    float_block_tile<W, decltype(bits)::kValue, decltype(rows)::kValue>(job, panel, row);
  });
}

template <class W>
void integer_block_product(const BlockProductJob& job) {
  for_block_tiles<W::kDotRows>(job, [&](auto bits, auto rows, int64_t panel, int64_t row) {
    integer_block_tile<W, decltype(bits)::kValue, decltype(rows)::kValue>(job, panel, row);
  });
}

// The element of the largest size becomes 127 or -127. A block that is not finite gets such a
// scale, and makes its row's results NaN.
template <class W>
RUSH_INLINE ActivationBlock quantize_block(const float* from, int64_t length, int8_t* codes) {
  using V = typename W::Floats;
  constexpr float kLargestCode = 127;
  constexpr float kSmallestSize = 0x1p-120F;  // below which the factor would overflow
  V sizes = V::splat(0);
  for_vectors<V>(length, [&](int64_t i, auto lanes) {
    sizes = W::max_bits(sizes, abs(V::load(from + i, lanes)));
  });
  const float size = W::largest(sizes);
  V sums = V::splat(0);
  if (size >= kSmallestSize && size < kInfinity) {
    const V factor = V::splat(kLargestCode / size);
    for_vectors<V>(length, [&](int64_t i, auto lanes) {
      const W rounded = W::rounded(V::load(from + i, lanes) * factor);
      rounded.store_bytes(codes + i);
      sums = sums + rounded.to_floats();
    });
  } else {
    std::memset(codes, 0, static_cast<size_t>(length));
  }
  return {size / kLargestCode, sum(sums)};
}

template <class W>
RUSH_KERNEL void quantize_block_row(const BlockLayout& layout, const float* row, float* quantized) {
  auto* blocks = reinterpret_cast<ActivationBlock*>(quantized);
  auto* codes = reinterpret_cast<int8_t*>(blocks + layout.blocks);
  std::memset(codes + (layout.depth - 1) / kDotBlockStep * kDotBlockStep, 0, kDotBlockStep);
  for (int64_t k = 0; k < layout.depth; k += layout.block) {
    *blocks++ = quantize_block<W>(row + k, smaller(layout.block, layout.depth - k), codes + k);
  }
}

template <class W, int Bits>
RUSH_KERNEL void expand_codes(const BlockMatrix& weights, int64_t panel, float* expanded) {
  using V = typename W::Floats;
  const CodeDecoder<W, Bits> decoder(V::splat(0));  // these zero points need not be whole
  for (PanelBlocks<W, Bits> block(weights, panel); block.advance();) {
    RUSH_NO_UNROLL for (int lane = 0; lane < kPanel; lane += V::kLanes) {
      const V zeros = block.zeros(lane);
      const V scales = block.scales(lane);
      RUSH_NO_UNROLL for (int64_t k = block.first(), end = block.end(); k < end; k += 32 / Bits) {
        const W word = block.words(k, lane);
        RUSH_UNROLL for (int code = 0; code < 32 / Bits; ++code) {
          ((decoder.value(word, code) - zeros) * scales)
              .store(expanded + (k + code) * kPanel + lane, kAll);
        }
      }
    }
  }
}

template <class W>
void expand_block_panel(const BlockMatrix& weights, int64_t panel, float* expanded) {
  weights.layout.bits == 4 ? expand_codes<W, 4>(weights, panel, expanded)
                           : expand_codes<W, 8>(weights, panel, expanded);
}

template <class W>
consteval BlockKernels make_block_kernels() {
  return {.float_product = float_block_product<W>,
          .integer_product = integer_block_product<W>,
          .quantize_row = quantize_block_row<W>,
          .expand_panel = expand_block_panel<W>};
}

}  // namespace rush::kernels::simd
