#pragma once

// The kernels that read or write float16, which they hold as uint16_t. Like kernel_set.h, this is
// plain data alone.

#include "kernels/kernel_set.h"

namespace rush::kernels {

// Where one of these is given, it takes the place of its namesake in floats.
struct HalfBlock : WindowBlock {
  const uint16_t* half_weights;

  // The rest is for half-precision arithmetic.
  const uint16_t* half_input;
  const float* scales;    // for each channel's sum, before its bias
  uint16_t* half_output;  // may be null; needs whole vectors, and no epilogue but a first clamp
  // Null unless the output is halves, and float16 holds every scale and bias.
  const uint16_t* half_scales;
  const uint16_t* half_bias;
};

inline constexpr int kHalfLanes = 8;
// A float16 sum has at most this many products, and then goes into a float32 one. With weights
// below 1 and inputs up to kLargestHalfInput it stays far enough below 65504.
inline constexpr int kHalfSumLength = 64;
inline constexpr float kLargestHalfInput = 512;

// Multiplies and adds in float16.
struct HalfArithmetic {
  // As HalfKernels::narrow, and returns the largest result without its sign. NaN is above all.
  uint16_t (*narrow)(const Plane& plane);
  void (*gemm)(const HalfBlock& block);
  // For whole vectors of channels, and up to kHalfSumLength taps.
  void (*depthwise)(const HalfBlock& block);
};

// Those that take weights give the same bits as their namesakes do for the widened weights.
struct HalfKernels {
  // Column strides are 1.
  void (*widen)(const Plane& plane);
  void (*narrow)(const Plane& plane);

  // Both matrices are dense. `scales`, here and below, is null or has a factor for each column.
  void (*widen_weights)(const uint16_t* halves, int64_t rows, int64_t columns, const float* scales,
                        float* floats);
  void (*winograd_weights)(const uint16_t* compact, const float* scales, ptrdiff_t tap_stride,
                           int row, int64_t depth, const WinogradMatrices& weights);
  // For whole panels. It widens in registers, anew for each register tile.
  void (*gemm)(const HalfBlock& block);
  // For more rows than this it is faster to widen into the cache first.
  int most_gemm_rows;

  const HalfArithmetic* arithmetic;  // null where the processor has none
};

extern const HalfKernels kPortableHalves;
extern const HalfKernels kAvx2Halves;
extern const HalfKernels kAvx512Halves;
extern const HalfKernels kNeonHalves;
extern const HalfKernels kNeonFp16Halves;
extern const HalfArithmetic kNeonHalfArithmetic;

}  // namespace rush::kernels
