#pragma once

#include "base/tensor.h"

namespace rush::tools {

// A dense row-major tensor with memory of its own, converted as by a Cast. Strings stay strings.
Tensor convert(const Tensor& tensor, DType to);

}  // namespace rush::tools
