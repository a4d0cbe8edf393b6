#pragma once

// One row times a matrix that is read where it lies. Each element of the matrix is used once, so
// packing it would cost more than the product.

#include "kernels/simd/elementwise.h"

namespace rush::kernels::simd {

// In each lane, the product of `row * scale` with one of the matrix's rows from `first` on. Lanes
// past its end repeat its last row.
template <class V>
RUSH_INLINE V dot_rows(const float* row, V scale, const Rows& matrix, int64_t first) {
  V dots[V::kLanes];
  const float* rows[V::kLanes];
  RUSH_UNROLL for (int i = 0; i < V::kLanes; ++i) {
    dots[i] = V::splat(0);
    rows[i] = matrix.data + smaller(first + i, matrix.rows - 1) * matrix.stride;
  }
  for_vectors<V>(matrix.columns, [&](int64_t k, auto lanes) {
    const V x = V::load(row + k, lanes) * scale;
    RUSH_UNROLL for (int i = 0; i < V::kLanes; ++i) dots[i] =
        fma(x, V::load(rows[i] + k, lanes), dots[i]);
  });
  V::transpose(dots);
  RUSH_UNROLL for (int i = 1; i < V::kLanes; ++i) dots[0] = dots[0] + dots[i];
  return dots[0];
}

// sums = factor * sums + weights x matrix
template <class V>
RUSH_INLINE void add_rows(const Rows& matrix, const float* weights, V factor, float* sums) {
  const auto add = [&](auto count, int64_t column, auto lanes) {
    constexpr int kCount = decltype(count)::kValue;
    V parts[kCount];
    RUSH_UNROLL for (int i = 0; i < kCount; ++i) parts[i] =
        V::load(sums + column + i * V::kLanes, lanes) * factor;
    for (int64_t k = 0; k < matrix.rows; ++k) {
      const V weight = V::splat(weights[k]);
      const float* row = matrix.data + k * matrix.stride + column;
      RUSH_UNROLL for (int i = 0; i < kCount; ++i) parts[i] =
          fma(weight, V::load(row + i * V::kLanes, lanes), parts[i]);
    }
    RUSH_UNROLL for (int i = 0; i < kCount; ++i) parts[i].store(sums + column + i * V::kLanes,
                                                                lanes);
  };
  constexpr int kVectors = 8;
  int64_t column = 0;
  for (; column + kVectors * V::kLanes <= matrix.columns; column += kVectors * V::kLanes)
    add(Count<kVectors>{}, column, kAll);
  for_vectors<V>(matrix.columns - column,
                 [&](int64_t i, auto lanes) { add(Count<1>{}, column + i, lanes); });
}

template <class V>
RUSH_KERNEL void row_product(const RowProduct& product) {
  // Enough rows to spread the cost of loading the sums, and few enough streams for the prefetcher.
  constexpr int64_t kRowsAtOnce = 8;
  const Rows& matrix = product.matrix;
  const int64_t width = product.transposed ? matrix.rows : matrix.columns;
  float sums[kRowProductWidth];
  for (int64_t i = 0; i < width; i += V::kLanes)
    (product.transposed ? dot_rows(product.row, V::splat(1), matrix, i) : V::splat(0))
        .store(sums + i, kAll);
  for (int64_t k = 0; !product.transposed && k < matrix.rows; k += kRowsAtOnce) {
    add_rows<V>({matrix.data + k * matrix.stride, matrix.stride,
                 smaller(kRowsAtOnce, matrix.rows - k), width},
                product.row + k, V::splat(1), sums);
  }
  for_vectors<V>(width, [&](int64_t i, auto lanes) {
    V value[] = {V::load(sums + i, kAll)};
    finish(value, product.epilogue, product.residual != nullptr,
           [&](int) { return V::load(product.residual + i, lanes); });
    value[0].store(product.output + i, lanes);
  });
  if (product.epilogue.last.function == Function::kIdentity) return;
  const ptrdiff_t offset = 0;
  activate_pixels<V>(product.output, &offset, 1, width, product.epilogue.last);
}

}  // namespace rush::kernels::simd
