#pragma once

// The innermost loops on 8-bit codes. As in kernel_set.h, this is plain data.
//
// Sums are exact, and each float operation after them is a single IEEE one in a fixed order. So
// every instruction set gives the same bits.

#include "kernels/kernel_set.h"

namespace rush::kernels {

// A signed code becomes an unsigned one, 128 higher, by an XOR with this; and back.
inline constexpr uint8_t kSignFlip = 0x80;

// How bytes hold numbers. The bounds and the zero point are those of unsigned codes.
struct CodeRange {
  uint8_t flip = 0;  // kSignFlip if the bytes are signed
  int32_t zero = 0;
  int32_t low = 0;
  int32_t high = 255;
};

enum class SumsAs : uint8_t {
  kIntegers,
  kFloats,  // epilogue(sum * scale + shift), but for its last function
  kCodes,   // sum * scale + shift, rounded to even, plus the zero point, within the range
};

// A WindowBlock's pixels, taps and sizes, with codes for its data. What there is one of for each
// output channel can be read for kChannelSlack more.
struct CodeBlock {
  const WindowBlock* window;
  const uint8_t* input;  // signed if the kernels say so
  int32_t input_zero;
  const int8_t* weights;
  const int32_t* weight_zeros;  // null if all are 0
  const int32_t* starts;        // of the sums
  const float* scales;
  const float* shifts;  // may be null
  SumsAs sums_as;
  CodeRange range;
  void* output;
};
inline constexpr int kChannelSlack = 32;
inline constexpr int kMostCodePixels = 96;

// Of two operands less their zero points: a * scales[0] + b * scales[1], or a * b * scales[0].
struct CodeArithmetic {
  bool multiplies;
  CodeRange inputs[2];
  float scales[2];
  CodeRange output;
};

struct IntegerKernels {
  using Window = void (*)(const CodeBlock& block);

  bool signed_inputs;  // of the windows below
  int tile_channels;   // of the matrix kernels' register tile

  // start + the sum of input * weight - weight_zero * the sum of (input - input_zero), over taps
  // whose lengths are whole runs. Weights [panel][depth / run][16][run], with runs of 4.
  Window gemm;
  // Null, or faster where no two neighbouring weights add up to a magnitude above 128.
  Window gemm_small_weights;
  // Null, or faster, with runs of 8.
  Window gemm_long_runs;
  // start + the sum of (input - input_zero) * (weight - weight_zero). Weights [tap][channel].
  Window depthwise;
  // The same without weights.
  Window sum_pool;
  // Takes codes of the range's own signedness, and looks at nothing else in it.
  Window max_pool;

  // Column strides are 1; an input of `arithmetic` may also have 0.
  void (*quantize)(const Plane& plane, float scale, const CodeRange& range);
  void (*dequantize)(const Plane& plane, float scale, const CodeRange& range);
  void (*arithmetic)(const Plane& plane, const CodeArithmetic& arithmetic);
  void (*look_up)(const Plane& plane, const uint8_t* table);
};

extern const IntegerKernels kPortableIntegers;
// x86-64 alone.
extern const IntegerKernels kAvx2Integers;
extern const IntegerKernels kAvx512Integers;
extern const IntegerKernels::Window kAvxVnniGemm;
// Arm64 alone.
extern const IntegerKernels kNeonIntegers;
extern const IntegerKernels::Window kNeonDotGemm;
extern const IntegerKernels::Window kNeonI8mmGemm;

}  // namespace rush::kernels
