#pragma once

namespace rush::kernels {

// What the processor has, and the operating system keeps the registers of.
struct ProcessorFeatures {
  // x86-64.
  bool avx2 = false;      // with FMA and F16C
  bool avx_vnni = false;  // the 256-bit form that needs no AVX-512
  bool avx512 = false;    // F, BW, DQ and VL
  bool avx512_vnni = false;
  // Arm64.
  bool dot_product = false;
  bool i8mm = false;
  bool half_arithmetic = false;
};

ProcessorFeatures detect_processor_features();

}  // namespace rush::kernels
