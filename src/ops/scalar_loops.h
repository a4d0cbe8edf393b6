#pragma once

// Element-wise loops of any type and any strides, for what has no vector kernel.

#include "ops/elementwise.h"

namespace rush::ops {

using ScalarLoop = void (*)(const kernels::Plane& plane, float parameter);

ScalarLoop unary_loop(Unary::Kind kind, DType dtype);
ScalarLoop binary_loop(Binary::Kind kind, DType dtype);
ScalarLoop where_loop(DType dtype);
ScalarLoop cast_loop(DType from, DType to);

}  // namespace rush::ops
