#pragma once

// The innermost loops for weights that are quantised in blocks, and their arguments. Plain data
// alone, as in kernel_set.h.

#include "kernels/kernel_set.h"

namespace rush::kernels {

// Blocks, and the depth that kernels walk, are multiples of this.
inline constexpr int kBlockStep = 8;
// The blocks of quantised activations are multiples of the first, and at most the second, which
// keeps a block's sum within the whole numbers that a float holds.
inline constexpr int kDotBlockStep = 16;
inline constexpr int kLongestDotBlock = 256;

// A weight is (code - zero point) * scale. Codes are unsigned, and each `block` of them along the
// depth shares a scale and a zero point. The packed form is the same for every instruction set:
//
//   codes        [panel][word][16]    uint32
//   scales       [panel][block][16]
//   zero points  [panel][block][16]
//
// A word holds consecutive codes of one channel: four bytes, or eight nibbles of which the first
// four are its bytes' low halves. So the lanes run along the channels, and no sum crosses them.
struct BlockLayout {
  enum class Zeros : uint8_t { kUniform, kBytes, kFloats };

  int64_t channels;
  int64_t depth;
  int64_t block;
  int64_t blocks;  // of one channel
  int64_t words;   // the same
  int bits;        // 4 or 8
  bool half_scales;
  Zeros zeros;
  uint8_t uniform_zero;
};

struct BlockMatrix {
  BlockLayout layout;
  const uint32_t* codes;
  const void* scales;  // float16 or float32
  const void* zeros;
};

// A row of quantised activations is one of these for each block, and then its int8 codes.
struct ActivationBlock {
  float scale;
  float sum;  // of the codes
};

// output = epilogue(input x weights + bias), but for the epilogue's last function. The pointers are
// to channel 0. The zero points must not be floats.
struct BlockProductJob {
  BlockMatrix weights;
  int64_t first_panel;
  int64_t end_panel;
  int64_t rows;
  const float* input;
  ptrdiff_t input_stride;
  const float* bias;      // may be null
  const float* residual;  // may be null
  ptrdiff_t residual_stride;
  float* output;
  ptrdiff_t output_stride;
  Epilogue epilogue;
};

struct BlockKernels {
  // Rows of floats, filled up with zeros to a multiple of kBlockStep.
  void (*float_product)(const BlockProductJob& job);
  // Rows that `quantize_row` made. These two give the same bits on every instruction set.
  void (*integer_product)(const BlockProductJob& job);
  // Writes codes up to a multiple of kDotBlockStep.
  void (*quantize_row)(const BlockLayout& layout, const float* row, float* quantized);
  // To the [depth][16] that `gemm` takes, up to a multiple of kBlockStep.
  void (*expand_panel)(const BlockMatrix& weights, int64_t panel, float* expanded);
};

extern const BlockKernels kPortableBlockKernels;
extern const BlockKernels kAvx2BlockKernels;  // these two on x86-64 alone
extern const BlockKernels kAvx512BlockKernels;
extern const BlockKernels kNeonBlockKernels;  // these two on Arm64 alone
extern const BlockKernels kNeonDotBlockKernels;

}  // namespace rush::kernels
