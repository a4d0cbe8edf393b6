#pragma once

// The loops of the element-wise operators, for the functions and types that have no vector kernel.

#include "ops/element_walk.h"
#include "ops/elementwise.h"

namespace rush::ops {

StripLoop float64_activation_loop(const kernels::Activation& activation);
StripLoop unary_loop(Unary::Kind kind, DType dtype, float alpha);
StripLoop binary_loop(Binary::Kind kind, DType dtype);
StripLoop float32_cube_loop();
StripLoop where_loop(DType dtype);

}  // namespace rush::ops
