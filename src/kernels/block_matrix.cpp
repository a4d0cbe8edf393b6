#include "kernels/block_matrix.h"

#include <algorithm>

#include "base/memory.h"
#include "base/number_formats.h"
#include "base/shape.h"

namespace rush::kernels {
namespace {

using Zeros = BlockLayout::Zeros;

// Where a word's code begins, for either width.
constexpr int bit_of_code(int code) { return code % 4 * 8 + code / 4 * 4; }

// Each of the four low nibbles gets a byte.
uint32_t spread_nibbles(uint32_t nibbles) {
  const uint32_t bytes = ((nibbles & 0xffffU) | (nibbles & 0xffffU) << 8U) & 0x00ff00ffU;
  return (bytes | bytes << 4U) & 0x0f0f0f0fU;
}

// Calls `word_at(channel, index)` for words [first, end) of each channel. The rest of the last
// panel gets zeros.
template <class Word>
void fill_words(const BlockLayout& layout, int64_t first, int64_t end, const Word& word_at,
                uint32_t* packed) {
  for (int64_t channel = 0; channel < layout.channels; channel += kPanel) {
    const int64_t width = std::min<int64_t>(kPanel, layout.channels - channel);
    for (int64_t index = first; index < end; ++index) {
      uint32_t* row = packed + channel * layout.words + index * kPanel;
      for (int64_t i = 0; i < width; ++i) row[i] = word_at(channel + i, index);
      std::fill(row + width, row + kPanel, 0);
    }
  }
}

// Packs the words whose codes all exist, if the source's form allows a short cut, and returns how
// many of each channel's those are.
int64_t pack_whole_words(const BlockLayout& layout, const CodeGrid codes, uint32_t* packed) {
  const int64_t count = layout.depth * layout.bits / 32;
  const bool nibbles = layout.bits == 4;
  const uint32_t ones = nibbles ? 0x11111111U : 0x01010101U;
  const uint32_t mask = ones * ((1U << codes.bits) - 1);
  const uint32_t offsets = ones * codes.offset();
  const auto four_bytes = [&codes](int64_t channel, int64_t group) {
    const ptrdiff_t step = codes.column_stride;
    const uint8_t* from = codes.data + channel * codes.row_stride + 4 * group * step;
    return uint32_t{from[0]} | uint32_t{from[step]} << 8U | uint32_t{from[2 * step]} << 16U |
           uint32_t{from[3 * step]} << 24U;
  };
  const auto fill = [&](const auto& raw_word) {
    const auto word_at = [&](int64_t channel, int64_t index) {
      return (raw_word(channel, index) & mask) ^ offsets;
    };
    fill_words(layout, 0, count, word_at, packed);
    return count;
  };
  if (codes.shares_bytes && codes.bits != layout.bits) return 0;
  if (!nibbles) return fill(four_bytes);
  if (codes.shares_bytes) {
    return fill([&](int64_t channel, int64_t index) {
      const uint32_t in_order = four_bytes(channel, index);
      return spread_nibbles(in_order) | spread_nibbles(in_order >> 16U) << 4U;
    });
  }
  return fill([&](int64_t channel, int64_t index) {
    constexpr uint32_t kLow = 0x0f0f0f0fU;
    return (four_bytes(channel, 2 * index) & kLow) | (four_bytes(channel, 2 * index + 1) & kLow)
                                                         << 4U;
  });
}

float scale_at(const BlockMatrix& matrix, int64_t at) {
  return matrix.layout.half_scales ? decode_float16(static_cast<const uint16_t*>(matrix.scales)[at])
                                   : static_cast<const float*>(matrix.scales)[at];
}

float zero_at(const BlockMatrix& matrix, int64_t at) {
  if (matrix.layout.zeros == Zeros::kFloats) return static_cast<const float*>(matrix.zeros)[at];
  return matrix.layout.zeros == Zeros::kBytes ? static_cast<const uint8_t*>(matrix.zeros)[at]
                                              : matrix.layout.uniform_zero;
}

}  // namespace

BlockSizes::BlockSizes(const BlockLayout& layout) {
  const auto bytes = [&](int64_t each_channel) {
    return round_up(round_up(layout.channels, kPanel) * each_channel, kCacheLine);
  };
  const int64_t zero_size = layout.zeros == Zeros::kFloats ? 4 : 1;
  scales = bytes(layout.blocks * (layout.half_scales ? 2 : 4));
  zeros = layout.zeros == Zeros::kUniform ? 0 : bytes(layout.blocks * zero_size);
  codes = bytes(layout.words * 4);
}

BlockMatrix block_matrix_at(const BlockLayout& layout, const std::byte* packed) {
  const BlockSizes sizes(layout);
  return {.layout = layout,
          .codes = reinterpret_cast<const uint32_t*>(packed + sizes.parameters()),
          .scales = packed,
          .zeros = packed + sizes.scales};
}

void pack_block_codes(const BlockLayout& layout, const CodeGrid& codes, uint32_t* packed) {
  const int per_word = 32 / layout.bits;
  const auto code_by_code = [&](int64_t channel, int64_t index) {
    uint32_t word = 0;
    for (int i = 0; i < per_word && index * per_word + i < layout.depth; ++i) {
      word |= codes.at(channel, index * per_word + i) << bit_of_code(i);
    }
    return word;
  };
  fill_words(layout, pack_whole_words(layout, codes, packed), layout.words, code_by_code, packed);
}

void expand_channel(const BlockMatrix& matrix, int64_t channel, float* weights) {
  const BlockLayout layout = matrix.layout;
  const int64_t panel = channel / kPanel;
  const uint32_t* word = matrix.codes + panel * layout.words * kPanel + channel % kPanel;
  const int per_word = 32 / layout.bits;
  const uint32_t mask = (1U << layout.bits) - 1;
  for (int64_t block = 0; block < layout.blocks; ++block) {
    const int64_t at = (panel * layout.blocks + block) * kPanel + channel % kPanel;
    const float scale = scale_at(matrix, at);
    const float zero = zero_at(matrix, at);
    const int64_t end = std::min((block + 1) * layout.block, layout.depth);
    for (int64_t k = block * layout.block; k < end; k += per_word) {
      const uint32_t codes = word[k / per_word * kPanel];
      for (int i = 0; i < per_word && k + i < end; ++i) {
        weights[k + i] = (static_cast<float>(codes >> bit_of_code(i) & mask) - zero) * scale;
      }
    }
  }
}

}  // namespace rush::kernels
