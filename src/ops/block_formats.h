#pragma once

// GGUF's quantised formats, in which each block of weights carries its own scales.

#include <string_view>
#include <utility>

#include "ops/op.h"

namespace rush::ops {

struct BlockFormat {
  std::string_view name;  // "q4_0"
  int elements;
  int bytes;
  // Null for a format that needs one of GGML's codebooks.
  void (*decode)(const uint8_t* block, float* values);
};

// Null for an unknown name.
const BlockFormat* find_block_format(std::string_view name);

// From the bytes of whole blocks to float32.
struct DecodeBlocks final : Op {
  DecodeBlocks(const BlockFormat& layout, Dims result_shape)
      : format(layout), shape(std::move(result_shape)) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  BlockFormat format;
  Dims shape;
};

}  // namespace rush::ops
