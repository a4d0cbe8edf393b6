#pragma once

// Winograd's transforms of whole tiles, and the products between them.

#include "kernels/simd/elementwise.h"
#include "kernels/simd/register_tile.h"
#include "kernels/simd/winograd_lines.h"

namespace rush::kernels::simd {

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

template <class V, int Span>
RUSH_KERNEL void transform_resized_tile(const WinogradResizedLine& row,
                                        const WinogradResizedLine& column, const float* input,
                                        int64_t channels, float* output,
                                        const WinogradMatrices& inputs) {
  const ptrdiff_t stride = inputs.position_stride;
  const ptrdiff_t panel_stride = inputs.panel_stride;
  const auto blend = [](const V(&line)[Span], const float* weights) {
    V total = line[0] * V::splat(weights[0]);
    RUSH_UNROLL for (int i = 1; i < Span; ++i) total = fma(line[i], V::splat(weights[i]), total);
    return total;
  };
  for_vectors<V>(channels, [&](int64_t channel, auto lanes) {
    float* const target = output + in_panels(channel, panel_stride);
    V across[kWinogradSpan][Span];
    RUSH_UNROLL for (int y = 0; y < Span; ++y) {
      V line[Span];
      RUSH_UNROLL for (int x = 0; x < Span; ++x) {
        const float* const from = input + channel + row.input[y] + column.input[x];
        line[x] = held(V::load(from, lanes));
      }
      RUSH_UNROLL for (int x = 0; x < kWinogradSpan; ++x) {
        across[x][y] = blend(line, column.weights[x]);
      }
    }
    RUSH_UNROLL for (int y = 0; y < kWinogradSpan; ++y) {
      RUSH_UNROLL for (int x = 0; x < kWinogradSpan; ++x) {
        blend(across[x], row.weights[y]).store(target + (y * kWinogradSpan + x) * stride, kAll);
      }
    }
  });
}

template <class V>
void winograd_resized_input(const WinogradTiles& tiles, const WinogradResizing& resizing,
                            const float* input, int64_t channels, const WinogradMatrices& inputs) {
  const auto transform = resizing.span < kMostResizedSpan
                             ? transform_resized_tile<V, kMostResizedSpan - 1>
                             : transform_resized_tile<V, kMostResizedSpan>;
  for_tiles<V>(tiles, [&](int64_t i, const WinogradLine& row, const WinogradLine& column) {
    transform(resizing.rows[&row - tiles.rows], resizing.columns[&column - tiles.columns], input,
              channels, inputs.data + i * kPanel, inputs);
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
RUSH_INLINE void activate_tile(const WinogradLine& row, const WinogradLine& column,
                               const WinogradOutput& job) {
  ptrdiff_t offsets[kWinogradTile * kWinogradTile];
  int64_t pixels = 0;
  for (int y = 0; y < row.outputs; ++y) {
    for (int x = 0; x < column.outputs; ++x) offsets[pixels++] = row.output[y] + column.output[x];
  }
  activate_pixels<V>(job.output, offsets, pixels, job.channels, job.epilogue.last);
}

// A window that hangs over the edge takes the last row or column twice.
template <class V>
RUSH_KERNEL void pool_tile(const WinogradLine& row, const WinogradLine& column,
                           const WinogradOutput& job) {
  for (int y = 0; y < row.pooled_outputs; ++y) {
    const float* const top = job.output + row.output[2 * y];
    const float* const bottom = job.output + row.output[smaller(2 * y + 1, row.outputs - 1)];
    for (int x = 0; x < column.pooled_outputs; ++x) {
      const ptrdiff_t left = column.output[2 * x];
      const ptrdiff_t right = column.output[smaller(2 * x + 1, column.outputs - 1)];
      float* const pooled = job.pooled + row.pooled[y] + column.pooled[x];
      for_vectors<V>(job.channels, [&](int64_t channel, auto lanes) {
        const auto larger = [&](const float* line) {
          return max_nan(V::load(line + left + channel, lanes),
                         V::load(line + right + channel, lanes));
        };
        max_nan(larger(top), larger(bottom)).store(pooled + channel, lanes);
      });
    }
  }
}

template <class V>
void winograd_output(const WinogradTiles& tiles, const WinogradOutput& job) {
  for_tiles<V>(tiles, [&](int64_t i, const WinogradLine& row, const WinogradLine& column) {
    const bool whole = row.outputs == kWinogradTile && column.outputs == kWinogradTile;
    const auto transform = whole ? transform_output_tile<V, true> : transform_output_tile<V, false>;
    transform(row, column, job.sums.data + i * kPanel, job);
    if (job.epilogue.last.function != Function::kIdentity) activate_tile<V>(row, column, job);
    if (job.pooled != nullptr) pool_tile<V>(row, column, job);
  });
}

}  // namespace rush::kernels::simd
