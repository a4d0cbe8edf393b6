#pragma once

// Depthwise convolution over a tile of outputs, which loads each input once for all the windows
// that hold it. The sums are formed in the same order as in channelwise.h.

#include "kernels/simd/elementwise.h"

namespace rush::kernels::simd {

// A tile's sums and a row of its inputs fit the registers.
template <class V>
consteval DepthwiseShape largest_depthwise_tile(int index) {
  constexpr DepthwiseShape kFor32[] = {
      {3, 1, 4, 4}, {3, 2, 2, 4}, {5, 1, 4, 4}, {5, 2, 2, 4}, {7, 1, 4, 4}};
  constexpr DepthwiseShape kFor16[] = {
      {3, 1, 2, 4}, {3, 2, 2, 3}, {5, 1, 2, 3}, {5, 2, 2, 3}, {7, 1, 2, 3}};
  return V::kRegisters == 32 ? kFor32[index] : kFor16[index];
}

template <class V, int Window, int Stride, int Rows, int Columns>
struct DepthwiseTile {
  static constexpr int kInputRows = (Rows - 1) * Stride + Window;
  static constexpr int kInputColumns = (Columns - 1) * Stride + Window;

  V sums[Rows * Columns];

  RUSH_INLINE void accumulate(const float* const* inputs, SharedOffset offset, const float* weights,
                              ptrdiff_t depth) {
    if constexpr (Rows * Columns + Window * Window < V::kRegisters && Window == 3) {
      add_holding_weights(inputs, offset, weights, depth);
    } else {
      RUSH_NO_UNROLL for (int y = 0; y < kInputRows; ++y) {
        add_row(inputs + y * kInputColumns, offset, y, weights, depth);
      }
    }
  }

  // The inputs that the tiles above and to the left do not read.
  RUSH_INLINE static void fetch(const float* const* inputs, SharedOffset offset) {
    RUSH_UNROLL for (int y = kInputRows - Rows * Stride; y < kInputRows; ++y) {
      RUSH_UNROLL for (int x = kInputColumns - Columns * Stride; x < kInputColumns; ++x) {
        RUSH_PREFETCH(offset.from(inputs[y * kInputColumns + x]));
      }
    }
  }

 private:
  RUSH_INLINE static bool is_tap(int place) { return place >= 0 && place < Window; }

  RUSH_INLINE void add_holding_weights(const float* const* inputs, SharedOffset offset,
                                       const float* weights, ptrdiff_t depth) {
    V w[Window * Window];
    RUSH_UNROLL for (int tap = 0; tap < Window * Window; ++tap) {
      if (tap > 0) weights = stepped(weights, depth);
      w[tap] = held(V::load(weights, kAll));
    }
    RUSH_UNROLL for (int y = 0; y < kInputRows; ++y) {
      RUSH_UNROLL for (int x = 0; x < kInputColumns; ++x) {
        const V input = held(V::load(offset.from(inputs[y * kInputColumns + x]), kAll));
        RUSH_UNROLL for (int i = 0; i < Rows * Columns; ++i) {
          const int down = y - i / Columns * Stride;
          const int across = x - i % Columns * Stride;
          if (is_tap(down) && is_tap(across)) sums[i].add_product(input, w[down * Window + across]);
        }
      }
    }
  }

  RUSH_INLINE void add_row(const float* const* inputs, SharedOffset offset, int y,
                           const float* weights, ptrdiff_t depth) {
    V line[kInputColumns];
    RUSH_UNROLL for (int x = 0; x < kInputColumns; ++x) {
      line[x] = held(V::load(offset.from(inputs[x]), kAll));
    }
    RUSH_UNROLL for (int row = 0; row < Rows; ++row) {
      const int down = y - row * Stride;
      if (!is_tap(down)) continue;
      const float* from = stepped(weights, down * Window * depth);
      RUSH_UNROLL for (int across = 0; across < Window; ++across) {
        const V w = held(V::load(from + across * depth, kAll));
        RUSH_UNROLL for (int x = 0; x < Columns; ++x) {
          sums[row * Columns + x].add_product(line[x * Stride + across], w);
        }
      }
    }
  }
};

// The last vector overlaps the one before it, instead of being partial.
template <class V, int Window, int Stride, int Rows, int Columns>
RUSH_KERNEL void depthwise_tile(const DepthwiseTiles& arguments, ptrdiff_t input, float* output) {
  const DepthwiseTiles job = arguments;
  float* outputs[Rows * Columns];
  RUSH_UNROLL for (int i = 0; i < Rows * Columns; ++i) outputs[i] = output + job.output_offsets[i];
  for (int64_t next = 0; next < job.channels; next += V::kLanes) {
    const auto channel = static_cast<ptrdiff_t>(smaller(next, job.channels - V::kLanes));
    DepthwiseTile<V, Window, Stride, Rows, Columns> tile;
    if (job.count > 1 && next % kLineFloats == 0)
      tile.fetch(job.inputs, SharedOffset(input + channel + 2 * job.input_step));
    const V bias = job.bias != nullptr ? V::load(job.bias + channel, kAll) : V::splat(0);
    RUSH_UNROLL for (int i = 0; i < Rows * Columns; ++i) tile.sums[i] = bias;
    tile.accumulate(job.inputs, SharedOffset(input + channel), job.weights + channel, job.depth);
    clamp_all(tile.sums, job.epilogue.first);
    const SharedOffset offset(channel);
    RUSH_UNROLL for (int i = 0; i < Rows * Columns; ++i) {
      tile.sums[i].store(offset.from(outputs[i]), kAll);
    }
  }
}

template <class V, int Index = 0>
auto depthwise_tile_for(const DepthwiseShape& shape) {
  static constexpr DepthwiseShape kLargest = largest_depthwise_tile<V>(Index);
  if constexpr (Index + 1 < kDepthwiseWindows) {
    if (shape.window != kLargest.window || shape.stride != kLargest.stride)
      return depthwise_tile_for<V, Index + 1>(shape);
  }
  void (*kernel)(const DepthwiseTiles&, ptrdiff_t, float*) = nullptr;
  with_count<kLargest.rows>(shape.rows, [&](auto rows) {
    with_count<kLargest.columns>(shape.columns, [&](auto columns) {
      kernel = depthwise_tile<V, kLargest.window, kLargest.stride, decltype(rows)::kValue,
                              decltype(columns)::kValue>;
    });
  });
  return kernel;
}

template <class V>
void depthwise_tiles(const DepthwiseTiles& tiles) {
  const auto kernel = depthwise_tile_for<V>(tiles.shape);
  for (ptrdiff_t i = 0; i < tiles.count; ++i) {
    float* const output = tiles.output + i * tiles.output_step;
    kernel(tiles, i * tiles.input_step, output);
    if (tiles.epilogue.last.function == Function::kIdentity) continue;
    activate_pixels<V>(output, tiles.output_offsets, tiles.shape.rows * tiles.shape.columns,
                       tiles.channels, tiles.epilogue.last);
  }
}

}  // namespace rush::kernels::simd
