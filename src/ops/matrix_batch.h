#pragma once

#include <optional>
#include <vector>

#include "kernels/batched_product.h"
#include "plan/view.h"

namespace rush::ops {

// The views of NumPy's matmul, all as matrices with the same axes before them.
struct MatrixBatch {
  using Axis = kernels::BatchedProduct::Axis;

  MatrixBatch(View left, View right, View result, std::optional<View> addend);

  Axis along(size_t axis) const;
  // Everything that meets the same `b` is one product, whose pixels are all the rows.
  kernels::WindowGeometry geometry() const;
  // The axes along which `b` changes.
  std::vector<Axis> varying_axes() const;

  View a;
  View b;
  View output;
  std::optional<View> residual;
};

}  // namespace rush::ops
