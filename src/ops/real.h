#pragma once

// For operators that are written once, for float32 and float64.

#include "ops/op.h"

namespace rush::ops {

// Throws unless the inputs that are present are all float32 or all float64, and returns that type.
inline DType real_dtype(std::span<const DType> inputs) {
  const DType dtype = common_dtype(inputs);
  if (!is_floating(dtype)) {
    fail(ErrorKind::kDamaged, "its input is {}, but must be floating-point.", dtype_name(dtype));
  }
  require_arithmetic(dtype);
  return dtype;
}

// Calls `visit(T{})` with the C++ type of such a `dtype`.
template <class Visit>
decltype(auto) visit_real(DType dtype, const Visit& visit) {
  return dtype == DType::kFloat32 ? visit(float{}) : visit(double{});
}

}  // namespace rush::ops
