#pragma once

#include "kernels/simd/common.h"

namespace rush::kernels::simd {

// Where the n-th vector of a row lies, if the row runs across panels that are `panel_stride` apart.
template <class V>
RUSH_INLINE ptrdiff_t across_panels(int n, ptrdiff_t panel_stride) {
  return n * V::kLanes / kPanel * panel_stride + n * V::kLanes % kPanel;
}

// The heart of every matrix product: R rows by N vectors of sums, held in registers.
template <class V, int R, int N>
struct RegisterTile {
  static constexpr int kPanels = (N * V::kLanes + kPanel - 1) / kPanel;
  static constexpr ptrdiff_t kUnroll = 4;

  V sums[R * N];

  // Adds rows[r][begin, end) times as many rows of panels of floats or halves. Before each kUnroll
  // of them it calls `fetch()`, which spreads the prefetching evenly over the arithmetic.
  template <class W, class Fetch>
  RUSH_INLINE void accumulate(const float* const (&rows)[R], ptrdiff_t begin, ptrdiff_t end,
                              const W* weights, ptrdiff_t panel_stride, const Fetch& fetch) {
    ptrdiff_t k = begin;
    RUSH_NO_UNROLL for (; k <= end - kUnroll; k += kUnroll, weights += kUnroll * kPanel) {
      fetch();
      add_four(rows, k, weights, panel_stride);
    }
    RUSH_NO_UNROLL for (; k < end; ++k, weights += kPanel) add_one(rows, k, weights, panel_stride);
  }

 private:
  template <class W>
  RUSH_INLINE void add_one(const float* const (&rows)[R], ptrdiff_t k, const W* weights,
                           ptrdiff_t panel_stride) {
    V w[N];
    RUSH_UNROLL for (int n = 0; n < N; ++n) {
      w[n] = V::load(weights + across_panels<V>(n, panel_stride), kAll);
    }
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      const V x = V::splat(rows[r][k]);
      RUSH_UNROLL for (int n = 0; n < N; ++n) sums[r * N + n].add_product(x, w[n]);
    }
  }

  template <int Lane, class W>
  RUSH_INLINE void add_lane(const V (&x)[R], const W* weights) {
    static_assert(kPanels == 1);
    RUSH_UNROLL for (int n = 0; n < N; ++n) {
      const V w = V::load(weights + Lane * kPanel + n * V::kLanes, kAll);
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        sums[r * N + n].template add_lane_product<Lane>(x[r], w);
      }
    }
  }

  template <class W>
  RUSH_INLINE void add_four(const float* const (&rows)[R], ptrdiff_t k, const W* weights,
                            ptrdiff_t panel_stride) {
    if constexpr (V::kLaneFma) {
      V x[R];
      RUSH_UNROLL for (int r = 0; r < R; ++r) x[r] = V::load(rows[r] + k, kAll);
      add_lane<0>(x, weights);
      add_lane<1>(x, weights);
      add_lane<2>(x, weights);
      add_lane<3>(x, weights);
    } else {
      RUSH_UNROLL for (int i = 0; i < kUnroll; ++i) {
        add_one(rows, k + i, weights + i * kPanel, panel_stride);
      }
    }
  }
};

// Covers `rows` rows with register tiles, by calling `body(Count<R>, first_row, tile_count)` at
// most twice. The tiles are of nearly equal height, since a low one cannot keep the multipliers
// busy.
template <int Most, class Body>
RUSH_INLINE void for_tile_heights(int64_t rows, const Body& body) {
  const int64_t tiles = (rows + Most - 1) / Most;
  const int64_t low = rows / tiles;
  const int64_t taller = rows - low * tiles;
  if (taller > 0) with_count<Most>(low + 1, [&](auto height) { body(height, 0, taller); });
  with_count<Most>(low, [&](auto height) { body(height, taller * (low + 1), tiles - taller); });
}

// The same for up to a tile's width of `channels`, with `body(Count<R>, Count<N>, first_row,
// tile_count)`. Shape is a vector type, or anything with its four constants.
template <class Shape, class Body>
RUSH_INLINE void for_register_tiles(int64_t rows, int64_t channels, const Body& body) {
  constexpr int kMostVectors = Shape::kTilePanels * kPanel / Shape::kLanes;
  with_count<kMostVectors>((channels + Shape::kLanes - 1) / Shape::kLanes, [&](auto vectors) {
    constexpr int kFitting = Shape::kTileSums / decltype(vectors)::kValue;
    for_tile_heights<(kFitting < Shape::kTileRows ? kFitting : Shape::kTileRows)>(
        rows,
        [&](auto height, int64_t first, int64_t tiles) { body(height, vectors, first, tiles); });
  });
}

// The next register tile's share of `channels`. A narrow tile is slow, so none is left for last.
template <class V>
RUSH_INLINE int64_t next_tile_width(int64_t channels) {
  const int64_t panels = (channels + kPanel - 1) / kPanel;
  const bool leaves_one = V::kTilePanels > 2 && panels == V::kTilePanels + 1;
  return smaller(channels, (V::kTilePanels - (leaves_one ? 1 : 0)) * kPanel);
}

}  // namespace rush::kernels::simd
