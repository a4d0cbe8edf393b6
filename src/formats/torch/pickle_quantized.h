#pragma once

#include <span>
#include <string_view>

#include "formats/torch/value.h"

namespace rush::torch {

// Checks a pickle's quantised tensor. `scheme` is a global such as torch.per_tensor_affine, and the
// parameters are a scale and a zero point, or lists or tensors of each and an axis.
Quantized unpickle_quantized(TensorRef codes, int64_t codes_per_byte, std::string_view scheme,
                             std::span<const IValue> parameters);

}  // namespace rush::torch
