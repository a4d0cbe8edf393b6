#pragma once

// Weights that are quantised in blocks, on their way into the packed form and out of it.

#include <cstddef>
#include <cstdint>

#include "kernels/block_kernels.h"

namespace rush::kernels {

// Integers of up to 8 bits as a file has them, with a row for each channel.
struct CodeGrid {
  const uint8_t* data;
  int64_t row_stride;
  int64_t column_stride;
  int bits;
  bool is_signed;
  // Whether as many as fit share each byte, from its low bits on. Strides count bytes either way.
  bool shares_bytes;

  // What is added to make them unsigned.
  uint32_t offset() const { return is_signed ? 1U << (bits - 1) : 0; }
  // With that offset.
  uint32_t at(int64_t row, int64_t column) const {
    const int64_t bit = column * (shares_bytes ? bits : 8);
    const uint32_t byte = data[row * row_stride + (bit >> 3) * column_stride];
    return ((byte >> (bit & 7)) & ((1U << bits) - 1)) ^ offset();
  }
};

// The bytes of the packed form's parts, which lie in this order. Each is whole cache lines.
struct BlockSizes {
  explicit BlockSizes(const BlockLayout& layout);

  int64_t parameters() const { return scales + zeros; }
  int64_t total() const { return scales + zeros + codes; }

  int64_t scales;
  int64_t zeros;
  int64_t codes;
};

BlockMatrix block_matrix_at(const BlockLayout& layout, const std::byte* packed);

// Writes `value_at(channel, block)` for each scale or zero point. What fills up the last panel is
// left as it is.
template <class T, class Value>
void pack_block_parameters(const BlockLayout& layout, const Value& value_at, T* packed) {
  for (int64_t channel = 0; channel < layout.channels; ++channel) {
    T* next = packed + channel / kPanel * layout.blocks * kPanel + channel % kPanel;
    for (int64_t block = 0; block < layout.blocks; ++block) {
      next[block * kPanel] = value_at(channel, block);
    }
  }
}

void pack_block_codes(const BlockLayout& layout, const CodeGrid& codes, uint32_t* packed);

// One channel's weights, which are a row of an embedding table.
void expand_channel(const BlockMatrix& matrix, int64_t channel, float* weights);

}  // namespace rush::kernels
