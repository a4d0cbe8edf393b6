#pragma once

// Weights as small integers. `rows` is dense float32, with a row for each index of its first axis.

#include <cstdint>
#include <span>
#include <vector>

#include "base/tensor.h"

namespace rush::tools {

// Without VNNI, x86 adds pairs of products in 16 bits, which only 7-bit weights never overflow.
constexpr int largest_code(bool reduce_range) { return reduce_range ? 63 : 127; }

// For each row, the scale at which its largest magnitude is the largest code.
std::vector<float> row_scales(const Tensor& rows, int largest);
// int8, of the same shape.
Tensor row_codes(const Tensor& rows, std::span<const float> scales, int largest);
// Neighbouring pixels are alike, so what counts is the sum of the errors in each window of a
// convolution. This cancels it, by rounding the most doubtful weights the other way.
void balance_taps(const Tensor& rows, std::span<const float> scales, int largest, Tensor& codes);

// As MatMulNBits takes them: each stands for (code - 2^(bits - 1)) * scale. Bits are 4 or 8.
struct BlockCodes {
  Tensor codes;   // uint8 [rows, blocks, block * bits / 8]
  Tensor scales;  // [rows * blocks]
};
BlockCodes block_codes(const Tensor& rows, int64_t block, int64_t bits);

}  // namespace rush::tools
