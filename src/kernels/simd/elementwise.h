#pragma once

#include "kernels/simd/math.h"
#include "kernels/simd/several.h"

namespace rush::kernels::simd {

template <class V>
RUSH_INLINE float* row_of(const Plane::Operand& operand, int64_t row) {
  return static_cast<float*>(operand.data) + row * operand.row_stride;
}

template <class V, class Map>
RUSH_INLINE void map_row(const Map& function, const float* input, float* output, int64_t size) {
  int64_t done = 0;
  if constexpr (V::kChains > 1 && requires(Several<V> x) { function(x); }) {
    for (; done + Several<V>::kLanes <= size; done += Several<V>::kLanes)
      function(Several<V>::load(input + done, V::kLanes)).store(output + done, V::kLanes);
  }
  for_vectors<V>(size - done, [&](int64_t i, auto lanes) {
    function(V::load(input + done + i, lanes)).store(output + done + i, lanes);
  });
}

template <class V>
RUSH_KERNEL void activate(const Plane& plane, const Activation& activation) {
  const Plane p = plane;
  with_activation<V>(activation, [&](const auto& function) {
    for (int64_t row = 0; row < p.rows; ++row)
      map_row<V>(function, row_of<V>(p.operands[1], row), row_of<V>(p.operands[0], row), p.columns);
  });
}

// Applies an epilogue's last function, in place, to `channels` channels of each pixel.
template <class V>
RUSH_KERNEL void activate_pixels(float* data, const ptrdiff_t* offsets, int64_t pixels,
                                 int64_t channels, const Activation& activation) {
  // Pixels that lie end to end are one long row, which fills the vectors.
  bool adjacent = true;
  for (int64_t i = 1; i < pixels; ++i) adjacent &= offsets[i] - offsets[i - 1] == channels;
  const int64_t rows = adjacent ? 1 : pixels;
  const int64_t columns = adjacent ? pixels * channels : channels;
  with_activation<V>(activation, [&](const auto& function) {
    for (int64_t row = 0; row < rows; ++row)
      map_row<V>(function, data + offsets[row], data + offsets[row], columns);
  });
}

// Calls `body` with a reader of the operand's row, which is either consecutive or one value.
template <class V, class Body>
RUSH_INLINE void with_reader(const Plane::Operand& operand, const Body& body) {
  if (operand.column_stride == 0) {
    body([](const float* row, int64_t /*i*/, auto /*lanes*/) { return V::splat(*row); });
  } else {
    body([](const float* row, int64_t i, auto lanes) { return V::load(row + i, lanes); });
  }
}

template <class V, class Combine>
RUSH_KERNEL void combine_plane(const Plane& plane, const Combine& combine) {
  const Plane p = plane;
  with_reader<V>(p.operands[1], [&](const auto& read_a) {
    with_reader<V>(p.operands[2], [&](const auto& read_b) {
      for (int64_t row = 0; row < p.rows; ++row) {
        float* output = row_of<V>(p.operands[0], row);
        const float* a = row_of<V>(p.operands[1], row);
        const float* b = row_of<V>(p.operands[2], row);
        for_vectors<V>(p.columns, [&](int64_t i, auto lanes) {
          combine(read_a(a, i, lanes), read_b(b, i, lanes)).store(output + i, lanes);
        });
      }
    });
  });
}

template <class V>
void arithmetic(const Plane& plane, Arithmetic operation) {
  switch (operation) {
    case Arithmetic::kAdd:
      return combine_plane<V>(plane, [](V a, V b) { return a + b; });
    case Arithmetic::kSubtract:
      return combine_plane<V>(plane, [](V a, V b) { return a - b; });
    case Arithmetic::kMultiply:
      return combine_plane<V>(plane, [](V a, V b) { return a * b; });
    case Arithmetic::kDivide:
      return combine_plane<V>(plane, [](V a, V b) { return a / b; });
    case Arithmetic::kMax:
      return combine_plane<V>(plane, [](V a, V b) { return max_nan(a, b); });
    case Arithmetic::kMin:
      return combine_plane<V>(plane, [](V a, V b) { return min_nan(a, b); });
    case Arithmetic::kPrelu:
      return combine_plane<V>(plane, [](V a, V b) { return if_less(a, V::splat(0), a * b, a); });
  }
}

// Between three planes and packed pixels, as a colour picture enters and leaves a network.
// Compilers turn these loops into the right shuffles, or Arm's structured loads and stores.
template <class V>
RUSH_KERNEL void interleave_colours(const Plane& plane) {
  auto* __restrict pixels = static_cast<float*>(plane.operands[0].data);
  const auto* planes = static_cast<const float*>(plane.operands[1].data);
  const ptrdiff_t stride = plane.operands[1].column_stride;
  for (int64_t i = 0, count = plane.rows; i < count; ++i) {
    RUSH_UNROLL for (int c = 0; c < kColours; ++c) pixels[i * kColours + c] =
        planes[c * stride + i];
  }
}

template <class V>
RUSH_KERNEL void separate_colours(const Plane& plane) {
  auto* __restrict red = static_cast<float*>(plane.operands[0].data);
  float* __restrict green = red + plane.operands[0].row_stride;
  float* __restrict blue = green + plane.operands[0].row_stride;
  const auto* pixels = static_cast<const float*>(plane.operands[1].data);
  for (int64_t i = 0, count = plane.columns; i < count; ++i) {
    red[i] = pixels[i * kColours];
    green[i] = pixels[i * kColours + 1];
    blue[i] = pixels[i * kColours + 2];
  }
}

template <class V>
RUSH_KERNEL void transpose(const Plane& plane) {
  constexpr int kLanes = V::kLanes;
  auto* output = static_cast<float*>(plane.operands[0].data);
  const auto* input = static_cast<const float*>(plane.operands[1].data);
  const ptrdiff_t output_stride = plane.operands[0].row_stride;
  const ptrdiff_t input_stride = plane.operands[1].column_stride;
  const int64_t rows = plane.rows;
  const int64_t columns = plane.columns;
  for_vectors<V>(rows, [&](int64_t row, auto row_lanes) {
    for_vectors<V>(columns, [&](int64_t column, auto column_lanes) {
      V square[kLanes];
      RUSH_UNROLL for (int i = 0; i < kLanes; ++i) {
        square[i] =
            V::load(input + smaller(column + i, columns - 1) * input_stride + row, row_lanes);
      }
      V::transpose(square);
      RUSH_UNROLL for (int i = 0; i < kLanes; ++i) {
        if (row + i < rows)
          square[i].store(output + (row + i) * output_stride + column, column_lanes);
      }
    });
  });
}

}  // namespace rush::kernels::simd
