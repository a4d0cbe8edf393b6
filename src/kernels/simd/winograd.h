#pragma once

// F(4x4, 3x3) at the points 0, +-a, +-b and infinity. With a = 5/8 and b = 3/2 the rounding error
// is several times below that of the textbook's 1 and 2, and the input and weight transforms have
// exact constants. Lagrange's denominators are left to the output transform, which keeps the
// weight transform cheap enough to repeat in every run.

#include "kernels/simd/elementwise.h"
#include "kernels/simd/register_tile.h"

namespace rush::kernels::simd {

inline constexpr double kPointA = 0.625;
inline constexpr double kPointB = 1.5;
inline constexpr double kSquareA = kPointA * kPointA;
inline constexpr double kSquareB = kPointB * kPointB;

template <class V>
RUSH_INLINE V scaled_add(double factor, V x, V y) {
  return fma(V::splat(static_cast<float>(factor)), x, y);
}

template <class V>
RUSH_INLINE void transform_weight_line(V g0, V g1, V g2, V (&u)[kWinogradSpan]) {
  const V even_a = scaled_add(kSquareA, g2, g0);
  const V even_b = scaled_add(kSquareB, g2, g0);
  u[0] = g0;
  u[1] = scaled_add(kPointA, g1, even_a);
  u[2] = scaled_add(-kPointA, g1, even_a);
  u[3] = scaled_add(kPointB, g1, even_b);
  u[4] = scaled_add(-kPointB, g1, even_b);
  u[5] = g2;
}

template <class V>
RUSH_INLINE void transform_input_line(const V (&d)[kWinogradSpan], V (&v)[kWinogradSpan]) {
  const V even_a = scaled_add(-kSquareB, d[2], d[4]);
  const V odd_a = scaled_add(-kSquareB, d[1], d[3]);
  const V even_b = scaled_add(-kSquareA, d[2], d[4]);
  const V odd_b = scaled_add(-kSquareA, d[1], d[3]);
  v[0] = scaled_add(-kSquareA, scaled_add(-kSquareB, d[0], d[2]), even_a);
  v[1] = scaled_add(kPointA, odd_a, even_a);
  v[2] = scaled_add(-kPointA, odd_a, even_a);
  v[3] = scaled_add(kPointB, odd_b, even_b);
  v[4] = scaled_add(-kPointB, odd_b, even_b);
  v[5] = scaled_add(-kSquareA, odd_a, scaled_add(-kSquareB, d[3], d[5]));
}

template <class V>
RUSH_INLINE void transform_output_line(const V (&m)[kWinogradSpan], V (&y)[kWinogradTile]) {
  constexpr double kAtZero = 1 / (kSquareA * kSquareB);
  constexpr double kAtA = 1 / (2 * kSquareA * (kSquareA - kSquareB));
  constexpr double kAtB = 1 / (2 * kSquareB * (kSquareB - kSquareA));
  const V even_a = (m[1] + m[2]) * V::splat(static_cast<float>(kAtA));
  const V odd_a = (m[1] - m[2]) * V::splat(static_cast<float>(kAtA * kPointA));
  const V even_b = m[3] + m[4];
  const V odd_b = m[3] - m[4];
  y[0] = scaled_add(kAtZero, m[0], scaled_add(kAtB, even_b, even_a));
  y[1] = scaled_add(kAtB * kPointB, odd_b, odd_a);
  y[2] = scaled_add(kAtB * kSquareB, even_b, even_a * V::splat(static_cast<float>(kSquareA)));
  y[3] = scaled_add(kAtB * kSquareB * kPointB, odd_b, scaled_add(kSquareA, odd_a, m[5]));
}

// One row of the positions. `load(tap, i)` gives the vector at element i of a tap's panel rows.
template <class V, class Load>
RUSH_INLINE void transform_weights(int row, int64_t depth, const WinogradMatrices& weights,
                                   const Load& load) {
  float* const output = weights.data;
  const ptrdiff_t stride = weights.position_stride;
  with_count<kWinogradSpan>(row + 1, [&](auto number) {
    constexpr int kRow = decltype(number)::kValue - 1;
    for (int64_t i = 0; i < depth * kPanel; i += V::kLanes) {
      // What the other rows would need is never computed.
      V columns[3][kWinogradSpan];
      RUSH_UNROLL for (int x = 0; x < 3; ++x) {
        transform_weight_line(load(x, i), load(3 + x, i), load(6 + x, i), columns[x]);
      }
      V line[kWinogradSpan];
      transform_weight_line(columns[0][kRow], columns[1][kRow], columns[2][kRow], line);
      RUSH_UNROLL for (int x = 0; x < kWinogradSpan; ++x) line[x].store(output + i + x * stride,
                                                                        kAll);
    }
  });
}

template <class V>
RUSH_KERNEL void winograd_weights(const float* compact, ptrdiff_t tap_stride, int row,
                                  int64_t depth, const WinogradMatrices& weights) {
  transform_weights<V>(row, depth, weights, [&](int tap, int64_t i) {
    return V::load(compact + tap * tap_stride + i, kAll);
  });
}

RUSH_INLINE ptrdiff_t in_panels(uint64_t channel, ptrdiff_t panel_stride) {
  return static_cast<ptrdiff_t>(channel / kPanel * panel_stride + channel % kPanel);
}

// Calls `body(index, row, column)` for each tile.
template <class V, class Body>
RUSH_INLINE void for_tiles(const WinogradTiles& tiles, const Body& body) {
  const WinogradLine* row = tiles.rows + tiles.first / tiles.column_count;
  int64_t column = tiles.first % tiles.column_count;
  for (int64_t i = 0; i < tiles.count; ++i) {
    body(i, *row, tiles.columns[column]);
    if (++column == tiles.column_count) {
      column = 0;
      ++row;
    }
  }
}

template <class V, bool Padded>
RUSH_KERNEL void transform_input_tile(const WinogradLine& row, const WinogradLine& column,
                                      const float* input, int64_t channels, float* output,
                                      const WinogradMatrices& inputs) {
  const ptrdiff_t stride = inputs.position_stride;
  const ptrdiff_t panel_stride = inputs.panel_stride;
  for_vectors<V>(channels, [&](int64_t channel, auto lanes) {
    float* const target = output + in_panels(channel, panel_stride);
    V across[kWinogradSpan][kWinogradSpan];
    RUSH_UNROLL for (int y = 0; y < kWinogradSpan; ++y) {
      V line[kWinogradSpan];
      RUSH_UNROLL for (int x = 0; x < kWinogradSpan; ++x) {
        const bool zero = Padded && (row.input[y] == kPadding || column.input[x] == kPadding);
        line[x] = zero ? V::splat(0)
                       : held(V::load(input + channel + row.input[y] + column.input[x], lanes));
      }
      transform_input_line(line, across[y]);
    }
    RUSH_UNROLL for (int x = 0; x < kWinogradSpan; ++x) {
      V line[kWinogradSpan];
      V down[kWinogradSpan];
      RUSH_UNROLL for (int y = 0; y < kWinogradSpan; ++y) line[y] = across[y][x];
      transform_input_line(line, down);
      RUSH_UNROLL for (int y = 0; y < kWinogradSpan; ++y) {
        down[y].store(target + (y * kWinogradSpan + x) * stride, kAll);
      }
    }
  });
}

template <class V>
void winograd_input(const WinogradTiles& tiles, const float* input, int64_t channels,
                    const WinogradMatrices& inputs) {
  for_tiles<V>(tiles, [&](int64_t i, const WinogradLine& row, const WinogradLine& column) {
    const auto transform = row.padded || column.padded ? transform_input_tile<V, true>
                                                       : transform_input_tile<V, false>;
    transform(row, column, input, channels, inputs.data + i * kPanel, inputs);
  });
}

// The rows lie at constant offsets, so a tile can be taller than there are registers for pointers.
// A narrower one then needs less of the cache.
template <class V>
struct WinogradShape {
  static constexpr int kLanes = V::kLanes;
  static constexpr int kTileSums = V::kTileSums;
  static constexpr int kTilePanels = (V::kTilePanels + 1) / 2;
  static constexpr int kTileRows = kTileSums / (kTilePanels * kPanel / kLanes);
};

// What the register tiles fetch as they go: the next position's inputs, and a window of the
// upcoming lines that moves on by `step` for each tile.
struct WinogradFetch {
  const float* inputs;
  int64_t listed;
  int64_t step;
};

// `tiles` register tiles at one position.
template <class V, int R, int N>
RUSH_KERNEL void multiply_tiles(const WinogradProduct& product, int position, int64_t first,
                                int64_t tiles, WinogradFetch& fetch) {
  const auto at = [position](const WinogradMatrices& matrices) {
    return matrices.data + position * matrices.position_stride;
  };
  const float* inputs = at(product.inputs) + first * kPanel;
  float* sums = at(product.sums) + first * kPanel;
  const ptrdiff_t weight_stride = product.weights.panel_stride;
  const ptrdiff_t sum_stride = product.sums.panel_stride;
  const int64_t depth = product.depth;
  const float* next = fetch.inputs;
  for (; tiles > 0; --tiles, inputs += R * kPanel, sums += R * kPanel) {
    const auto place = [&](int i) {
      return sums + i / N * kPanel + across_panels<V>(i % N, sum_stride);
    };
    RegisterTile<V, R, N> tile;
    RUSH_UNROLL for (int i = 0; i < R * N; i += kPanel / V::kLanes) {
      RUSH_PREFETCH(place(i) + product.sums.position_stride);
    }
    if (product.accumulate) {
      RUSH_UNROLL for (int i = 0; i < R * N; ++i) tile.sums[i] = V::load(place(i), kAll);
    } else {
      RUSH_UNROLL for (int i = 0; i < R * N; ++i) tile.sums[i] = V::splat(0);
    }
    const float* const* upcoming = product.upcoming + fetch.listed;
    fetch.listed = smaller(fetch.listed + fetch.step, product.upcoming_count);
    const float* panel = inputs;
    const float* weights = at(product.weights);
    for (int64_t left = depth; left > 0; left -= kPanel) {
      const float* rows[R];
      RUSH_UNROLL for (int r = 0; r < R; ++r) rows[r] = panel + r * kPanel;
      tile.accumulate(rows, 0, smaller(left, kPanel), weights, weight_stride, [&] {
        RUSH_UNROLL for (int i = 0; i < 4 * R; i += kLineFloats) RUSH_PREFETCH(next + i);
        next += 4 * R;
        RUSH_UNROLL for (int i = 0; i < tile.kPanels; ++i) RUSH_PREFETCH_FAR(*upcoming++);
      });
      panel += product.inputs.panel_stride;
      weights += kPanel * kPanel;
    }
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) tile.sums[i].store(place(i), kAll);
  }
  fetch.inputs = next;
}

template <class V>
RUSH_KERNEL void winograd_product(const WinogradProduct& product) {
  using Shape = WinogradShape<V>;
  const int64_t register_tiles =
      product.positions * ((product.tiles + Shape::kTileRows - 1) / Shape::kTileRows);
  WinogradFetch fetch{.step = (product.upcoming_count + register_tiles - 1) / register_tiles};
  for (int position = 0; position < product.positions; ++position) {
    fetch.inputs = product.inputs.data + (position + 1) * product.inputs.position_stride;
    for_register_tiles<Shape>(product.tiles, product.channels,
                              [&](auto r, auto n, int64_t first, int64_t tiles) {
                                multiply_tiles<V, decltype(r)::kValue, decltype(n)::kValue>(
                                    product, position, first, tiles, fetch);
                              });
  }
}

template <class V, bool Whole>
RUSH_KERNEL void transform_output_tile(const WinogradLine& row, const WinogradLine& column,
                                       const float* sums, const WinogradOutput& job) {
  const ptrdiff_t stride = job.sums.position_stride;
  const int rows = Whole ? kWinogradTile : row.outputs;
  const int columns = Whole ? kWinogradTile : column.outputs;
  for_vectors<V>(job.channels, [&](int64_t channel, auto lanes) {
    const float* const source = sums + in_panels(channel, job.sums.panel_stride);
    V down[kWinogradSpan][kWinogradTile];
    RUSH_UNROLL for (int x = 0; x < kWinogradSpan; ++x) {
      V line[kWinogradSpan];
      RUSH_UNROLL for (int y = 0; y < kWinogradSpan; ++y) {
        line[y] = held(V::load(source + (y * kWinogradSpan + x) * stride, kAll));
      }
      transform_output_line(line, down[x]);
    }
    const V bias = job.bias != nullptr ? V::load(job.bias + channel, lanes) : V::splat(0);
    RUSH_UNROLL for (int y = 0; y < kWinogradTile; ++y) {
      if (y >= rows) break;
      V line[kWinogradSpan];
      V values[kWinogradTile];
      RUSH_UNROLL for (int x = 0; x < kWinogradSpan; ++x) line[x] = down[x][y];
      transform_output_line(line, values);
      RUSH_UNROLL for (V& value : values) value = value + bias;
      finish(values, job.epilogue, job.residual != nullptr, [&](int x) {
        return x < columns
                   ? V::load(job.residual + row.residual[y] + column.residual[x] + channel, lanes)
                   : bias;
      });
      float* output = job.output + row.output[y] + channel;
      RUSH_UNROLL for (int x = 0; x < kWinogradTile; ++x) {
        if (x < columns) values[x].store(output + column.output[x], lanes);
      }
    }
  });
}

template <class V>
void winograd_output(const WinogradTiles& tiles, const WinogradOutput& job) {
  for_tiles<V>(tiles, [&](int64_t i, const WinogradLine& row, const WinogradLine& column) {
    const bool whole = row.outputs == kWinogradTile && column.outputs == kWinogradTile;
    const auto transform = whole ? transform_output_tile<V, true> : transform_output_tile<V, false>;
    transform(row, column, job.sums.data + i * kPanel, job);
    if (job.epilogue.last.function == Function::kIdentity) return;
    ptrdiff_t offsets[kWinogradTile * kWinogradTile];
    int64_t pixels = 0;
    for (int y = 0; y < row.outputs; ++y) {
      for (int x = 0; x < column.outputs; ++x) offsets[pixels++] = row.output[y] + column.output[x];
    }
    activate_pixels<V>(job.output, offsets, pixels, job.channels, job.epilogue.last);
  });
}

}  // namespace rush::kernels::simd
