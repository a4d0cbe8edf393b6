#pragma once

#include "kernels/simd/integer_channelwise.h"
#include "kernels/simd/integer_elementwise.h"
#include "kernels/simd/integer_gemm.h"

namespace rush::kernels::simd {

// The one list of integer kernels.
template <class Dot>
consteval IntegerKernels make_integer_kernels(IntegerKernels::Window small_weights = nullptr) {
  using I = typename Dot::Ints;
  return {
      .signed_inputs = static_cast<typename I::Code>(kSignFlip) < 0,
      .tile_channels = I::kVectors * I::kLanes,
      .gemm = integer_gemm<Dot>,
      .gemm_small_weights = small_weights,
      .depthwise = integer_depthwise<I>,
      .sum_pool = sum_pool<I>,
      .max_pool = max_pool_codes<I>,
      .quantize = quantize<I>,
      .dequantize = dequantize<I>,
      .arithmetic = code_arithmetic<I>,
      .look_up = look_up<I>,
  };
}

}  // namespace rush::kernels::simd
