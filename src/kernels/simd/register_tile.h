#pragma once

#include "kernels/simd/common.h"

namespace rush::kernels::simd {

// The heart of every matrix product: R rows by N vectors of sums, held in registers.
template <class V, int R, int N>
struct RegisterTile {
  V sums[R * N];

  // Adds rows[r][begin, end) times as many rows of a panel of floats or halves. Before each kUnroll
  // of them it calls `fetch(k, weights)`, which spreads the prefetching evenly over the arithmetic.
  template <class W, class Fetch>
  RUSH_INLINE void accumulate(const float* const (&rows)[R], ptrdiff_t begin, ptrdiff_t end,
                              const W* weights, const Fetch& fetch) {
    ptrdiff_t k = begin;
    for (; k + kUnroll <= end; k += kUnroll, weights += kUnroll * kPanel) {
      fetch(k, weights);
      add_four(rows, k, weights);
    }
    RUSH_NO_UNROLL for (; k < end; ++k, weights += kPanel) add_one(rows, k, weights);
  }

 private:
  static constexpr ptrdiff_t kUnroll = 4;

  template <class W>
  RUSH_INLINE void add_one(const float* const (&rows)[R], ptrdiff_t k, const W* weights) {
    V w[N];
    RUSH_UNROLL for (int n = 0; n < N; ++n) w[n] = V::load(weights + n * V::kLanes, kAll);
    RUSH_UNROLL for (int r = 0; r < R; ++r) {
      const V x = V::splat(rows[r][k]);
      RUSH_UNROLL for (int n = 0; n < N; ++n) sums[r * N + n].add_product(x, w[n]);
    }
  }

  template <int Lane, class W>
  RUSH_INLINE void add_lane(const V (&x)[R], const W* weights) {
    RUSH_UNROLL for (int n = 0; n < N; ++n) {
      const V w = V::load(weights + Lane * kPanel + n * V::kLanes, kAll);
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        sums[r * N + n].template add_lane_product<Lane>(x[r], w);
      }
    }
  }

  template <class W>
  RUSH_INLINE void add_four(const float* const (&rows)[R], ptrdiff_t k, const W* weights) {
    if constexpr (V::kLaneFma) {
      V x[R];
      RUSH_UNROLL for (int r = 0; r < R; ++r) x[r] = V::load(rows[r] + k, kAll);
      add_lane<0>(x, weights);
      add_lane<1>(x, weights);
      add_lane<2>(x, weights);
      add_lane<3>(x, weights);
    } else {
      RUSH_UNROLL for (int i = 0; i < kUnroll; ++i) add_one(rows, k + i, weights + i * kPanel);
    }
  }
};

// Covers `rows` rows with register tiles, by calling `body(Count<R>, first_row, tile_count)` at
// most twice. The tiles are of nearly equal height, since a low one cannot keep the multipliers
// busy.
template <class V, class Body>
RUSH_INLINE void for_tile_heights(int64_t rows, const Body& body) {
  const int64_t tiles = (rows + V::kTileRows - 1) / V::kTileRows;
  const int64_t low = rows / tiles;
  const int64_t taller = rows - low * tiles;
  if (taller > 0) with_count<V::kTileRows>(low + 1, [&](auto height) { body(height, 0, taller); });
  with_count<V::kTileRows>(low,
                           [&](auto height) { body(height, taller * (low + 1), tiles - taller); });
}

// The same for up to a panel's `channels`, with `body(Count<R>, Count<N>, first_row, tile_count)`.
template <class V, class Body>
RUSH_INLINE void for_register_tiles(int64_t rows, int64_t channels, const Body& body) {
  with_count<kPanel / V::kLanes>((channels + V::kLanes - 1) / V::kLanes, [&](auto vectors) {
    for_tile_heights<V>(rows, [&](auto height, int64_t first, int64_t tiles) {
      body(height, vectors, first, tiles);
    });
  });
}

}  // namespace rush::kernels::simd
