#pragma once

#include "base/tensor.h"

namespace rush::audio {

// The numbers are the C ABI's.
enum class Transform : uint8_t { kForward, kInverse, kReal, kRealInverse };

// Of dense float64, along the last axis. Complex numbers have one more, of 2. The input is cut or
// padded to `length`, as NumPy does; 0 takes its own.
Tensor fourier(const Tensor& input, Transform transform, int64_t length);

}  // namespace rush::audio
