#pragma once

// Attention that streams over the keys, with a running largest score and a running total.
//
// The lanes run along the queries, and everything is computed transposed: scores = keys x queries^T
// and sums = values^T x weights. The keys are then read where they lie, the scores come out as a
// packed panel for the second product, and the softmax needs no sum across lanes.

#include <cfloat>

#include "kernels/attention_layout.h"
#include "kernels/simd/elementwise.h"
#include "kernels/simd/reduce.h"
#include "kernels/simd/register_tile.h"
#include "kernels/simd/row_product.h"

namespace rush::kernels::simd {

// Up to this many queries would leave most lanes empty, and are taken one by one.
inline constexpr int kMostLoneQueries = 3;

// A panel of queries, each column one of them.
struct QueryPanel {
  int64_t first;
  int64_t count;
  float* queries;  // [D][kPanel]
  float* sums;     // [E][kPanel]
  // Never below the lowest finite number, so that a score of -inf less this is not NaN.
  float* largest;
  float* totals;
};

template <class V>
RUSH_INLINE V capped(V score, float soft_cap) {
  return V::splat(soft_cap) * tanh(score / V::splat(soft_cap));
}

template <class V>
RUSH_INLINE V masked(V score, V mask, const AttentionBlock& block) {
  using Masking = AttentionBlock::Masking;
  if (block.masking == Masking::kAdd) return score + mask;
  const V half = V::splat(0.5F);
  const V fill = V::splat(block.fill);
  return block.masking == Masking::kFillAtOnes ? if_less(half, mask, fill, score)
                                               : if_less(mask, half, fill, score);
}

// The weight of a score that lies `-below` under the largest. The tiniest count as 0, since their
// products would be subnormal, and slow.
template <class V>
RUSH_INLINE V weight_of(V below) {
  const V power = below * V::splat(kLog2E);
  return if_less(power, V::splat(-64), V::splat(0), exp2_in_range(power));
}

template <class V>
RUSH_INLINE V normalised(V sum, V total, const AttentionBlock& block) {
  const V zero = V::splat(0);
  const V result = sum / total;
  // The largest score adds 1, so a smaller total is 0 or NaN.
  const V half = V::splat(0.5F);
  if (block.zero_if_nan) return if_less(half, total, result, zero);
  return block.zero_if_blind ? if_less(total, half, zero, result) : result;
}

// One head's rows lie too far apart for hardware to foresee them.
RUSH_INLINE void fetch_rows(const Rows& rows, int64_t first, int64_t end) {
  for (int64_t row = first; row < end; ++row) {
    for (int64_t i = 0; i < rows.columns; i += kLineFloats)
      RUSH_PREFETCH_FAR(rows.data + row * rows.stride + i);
  }
}

// The keys and values of the next block, of which each register tile fetches one.
struct UpcomingKeys {
  const AttentionBlock* block;
  int64_t next;
  int64_t end;

  RUSH_INLINE void fetch(int64_t count) {
    const int64_t stop = smaller(next + count, end);
    fetch_rows(block->values, next, stop);
    fetch_rows(block->keys, next, stop);
    next = stop;
  }
};

struct Panels {
  float* data;
  ptrdiff_t stride;
};

// target[row] = factors * target[row] + rows[row] x panels; without factors nothing is kept.
template <class V, int R, int N>
RUSH_KERNEL void panel_tiles(const Rows& rows, int64_t row, int64_t tiles, Panels panels,
                             const float* factors, Panels target, UpcomingKeys& upcoming) {
  for (; tiles > 0; --tiles, row += R) {
    upcoming.fetch(1);
    RegisterTile<V, R, N> tile;
    const auto place = [&](int i) {
      return target.data + (row + i / N) * kPanel + across_panels<V>(i % N, target.stride);
    };
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) tile.sums[i] = V::splat(0);
    const float* from[R];
    RUSH_UNROLL for (int r = 0; r < R; ++r) from[r] = rows.data + (row + r) * rows.stride;
    tile.accumulate(from, 0, rows.columns, panels.data, panels.stride, [] {});
    if (factors != nullptr) {
      RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
        tile.sums[i] =
            fma(V::load(place(i), kAll), V::load(factors + i % N * V::kLanes, kAll), tile.sums[i]);
      }
    }
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) tile.sums[i].store(place(i), kAll);
  }
}

template <class V>
RUSH_KERNEL void multiply_panels(const Rows& rows, Panels panels, int64_t width,
                                 const float* factors, Panels target, UpcomingKeys& upcoming) {
  for_register_tiles<V>(rows.rows, width, [&](auto r, auto n, int64_t row, int64_t tiles) {
    panel_tiles<V, decltype(r)::kValue, decltype(n)::kValue>(rows, row, tiles, panels, factors,
                                                             target, upcoming);
  });
}

template <class V>
RUSH_INLINE void transpose_rows(const Rows& rows, float* target, ptrdiff_t target_stride) {
  const Plane::Operand from{const_cast<float*>(rows.data), 1, rows.stride};
  transpose<V>({{{target, target_stride, 1}, from, {}, {}}, rows.columns, rows.rows});
}

// The same for rows that lie far apart, as one head's do. Those share few cache sets, so each is
// read to its end while it is there, and the next are fetched meanwhile.
template <class V>
RUSH_INLINE void transpose_far_rows(const Rows& rows, float* target, ptrdiff_t target_stride) {
  for (int64_t first = 0; first < rows.rows; first += V::kLanes) {
    for (int64_t row = first + V::kLanes; row < smaller(first + 2 * V::kLanes, rows.rows); ++row) {
      for (int64_t i = 0; i < rows.columns; i += kLineFloats)
        RUSH_PREFETCH(rows.data + row * rows.stride + i);
    }
    transpose_rows<V>({rows.data + first * rows.stride, rows.stride,
                       smaller(V::kLanes, rows.rows - first), rows.columns},
                      target + first, target_stride);
  }
}

// Caps and masks one vector's worth of queries, from `query` on, against `keys` keys.
template <class V>
RUSH_KERNEL void adjust_scores(const AttentionBlock& arguments, int64_t query, int64_t first_key,
                               int64_t keys, float* scores) {
  const AttentionBlock block = arguments;
  const auto update = [&](int64_t key, const auto& change) {
    change(V::load(scores + key * kPanel, kAll)).store(scores + key * kPanel, kAll);
  };
  if (block.soft_cap != 0) {
    for (int64_t key = 0; key < keys; ++key)
      update(key, [&](V x) { return capped(x, block.soft_cap); });
  }
  if (block.mask != nullptr && block.mask_stride == 0) {
    for (int64_t key = 0; key < keys; ++key)
      update(key, [&](V x) { return masked(x, V::splat(block.mask[first_key + key]), block); });
  } else if (block.mask != nullptr) {
    for_vectors<V>(keys, [&](int64_t key, auto lanes) {
      V square[V::kLanes];
      RUSH_UNROLL for (int i = 0; i < V::kLanes; ++i) {
        const int64_t row = smaller(query + i, block.queries.rows - 1);
        square[i] = V::load(block.mask + row * block.mask_stride + first_key + key, lanes);
      }
      V::transpose(square);
      RUSH_UNROLL for (int i = 0; i < V::kLanes; ++i) {
        if (key + i < keys) update(key + i, [&](V x) { return masked(x, square[i], block); });
      }
    });
  }
  // Key number `seen` is hidden from the first lane, the next from two, and so on.
  const int64_t seen = query + block.visible - first_key;
  for (int64_t key = seen > 0 ? seen : 0; key < keys; ++key) {
    const auto hidden = static_cast<int>(smaller(key - seen + 1, V::kLanes));
    update(key, [&](V x) { return fill_rest(V::splat(-kInfinity), hidden, x); });
  }
}

// Turns scores into weights, and returns the factor that brings earlier sums to the same scale.
template <class V>
RUSH_INLINE V weigh_scores(float* scores, int64_t keys, float* largest, float* totals) {
  const V before = V::load(largest, kAll);
  V chains[] = {before, before, before, before};
  int64_t key = 0;
  for (; key + 4 <= keys; key += 4) {
    RUSH_UNROLL for (int c = 0; c < 4; ++c) chains[c] =
        max(V::load(scores + (key + c) * kPanel, kAll), chains[c]);
  }
  for (; key < keys; ++key) chains[0] = max(V::load(scores + key * kPanel, kAll), chains[0]);
  const V now = max(max(chains[0], chains[1]), max(chains[2], chains[3]));
  V total = V::splat(0);
  for (key = 0; key + V::kChains <= keys; key += V::kChains) {
    const auto weights =
        weight_of(Several<V>::load(scores + key * kPanel, kPanel) - Several<V>::all(now));
    weights.store(scores + key * kPanel, kPanel);
    RUSH_UNROLL for (int i = 0; i < V::kChains; ++i) total = total + weights.parts[i];
  }
  for (; key < keys; ++key) {
    const V weight = weight_of(V::load(scores + key * kPanel, kAll) - now);
    weight.store(scores + key * kPanel, kAll);
    total = total + weight;
  }
  const V factor = weight_of(before - now);
  fma(V::load(totals, kAll), factor, total).store(totals, kAll);
  now.store(largest, kAll);
  return factor;
}

template <class V>
RUSH_INLINE QueryPanel query_panel(const AttentionBlock& block, int64_t first) {
  const int64_t depth = block.queries.columns;
  const int64_t width = block.values.columns;
  float* queries = block.scratch + first * (depth + width + kAttentionStatistics);
  float* sums = queries + depth * kPanel;
  float* largest = sums + width * kPanel;
  return {first,           smaller(kPanel, block.queries.rows - first), queries, sums, largest,
          largest + kPanel};
}

template <class V>
RUSH_KERNEL void open_panel(const AttentionBlock& block, const QueryPanel& panel) {
  for (float* at = panel.queries; at != panel.totals + kPanel; at += V::kLanes)
    V::splat(0).store(at, kAll);
  for (int i = 0; i < kPanel; i += V::kLanes) V::splat(-FLT_MAX).store(panel.largest + i, kAll);
  const Rows& all = block.queries;
  transpose_far_rows<V>({all.data + panel.first * all.stride, all.stride, panel.count, all.columns},
                        panel.queries, kPanel);
  for (float* at = panel.queries; at != panel.sums; at += V::kLanes)
    (V::load(at, kAll) * V::splat(block.scale)).store(at, kAll);
}

template <class V>
RUSH_KERNEL void close_panel(const AttentionBlock& block, const QueryPanel& panel) {
  for (int lane = 0; lane < panel.count; lane += V::kLanes) {
    const V total = V::load(panel.totals + lane, kAll);
    for (float* at = panel.sums + lane; at < panel.largest; at += kPanel)
      normalised(V::load(at, kAll), total, block).store(at, kAll);
  }
  transpose_rows<V>({panel.sums, kPanel, block.values.columns, panel.count},
                    block.output + panel.first * block.output_stride, block.output_stride);
}

// For `count` queries from `first` on, which are a register tile's width. `turned` holds the values
// from `first_key` on, transposed.
template <class V>
RUSH_KERNEL void attend_panels(const AttentionBlock& block, int64_t first, int64_t count,
                               int64_t first_key, Rows turned, Panels scores,
                               UpcomingKeys& upcoming) {
  const int64_t keys = smaller(turned.columns, first + count - 1 + block.visible - first_key);
  if (keys <= 0) return;
  const QueryPanel leader = query_panel<V>(block, first);
  const ptrdiff_t stride = leader.totals + kPanel - leader.queries;
  const Rows& all = block.keys;
  multiply_panels<V>({all.data + first_key * all.stride, all.stride, keys, all.columns},
                     {leader.queries, stride}, count, nullptr, scores, upcoming);
  float factors[V::kTilePanels * kPanel];
  for (int n = 0; n * V::kLanes < count; ++n) {
    float* const column = scores.data + across_panels<V>(n, scores.stride);
    const ptrdiff_t place = across_panels<V>(n, stride);
    adjust_scores<V>(block, first + n * V::kLanes, first_key, keys, column);
    weigh_scores<V>(column, keys, leader.largest + place, leader.totals + place)
        .store(factors + n * V::kLanes, kAll);
  }
  turned.columns = keys;
  multiply_panels<V>(turned, scores, count, factors, {leader.sums, stride}, upcoming);
}

template <class V>
RUSH_INLINE void attend_in_panels(const AttentionBlock& block) {
  const int64_t queries = block.queries.rows;
  const Rows& values = block.values;
  float* scores = block.scratch + kAttentionQueries * (block.queries.columns + values.columns +
                                                       kAttentionStatistics);
  static_assert(V::kTilePanels * kPanel <= kAttentionTileQueries);
  float* turned = scores + ptrdiff_t{kAttentionKeys} * kAttentionTileQueries;
  fetch_rows(block.queries, 0, queries);
  for (int64_t first = 0; first < queries; first += kPanel)
    open_panel<V>(block, query_panel<V>(block, first));
  const int64_t end = smaller(block.keys.rows, queries - 1 + block.visible);
  // Blocks of nearly equal size, so that none is too short to fill the tiles.
  const int64_t blocks = (end + kAttentionKeys - 1) / kAttentionKeys;
  UpcomingKeys upcoming{&block};
  for (int64_t index = 0; index < blocks; ++index) {
    const int64_t key = end * index / blocks;
    const int64_t keys = end * (index + 1) / blocks - key;
    upcoming.end = key + keys;
    upcoming.fetch(keys);  // whatever the tiles have left
    upcoming.end = smaller(end * (index + 2) / blocks, end);
    if (index + 1 == blocks)
      fetch_rows({block.output, block.output_stride, queries, values.columns}, 0, queries);
    transpose_far_rows<V>({values.data + key * values.stride, values.stride, keys, values.columns},
                          turned, kAttentionKeys);
    for (int64_t first = 0; first < queries;) {
      const int64_t count = next_tile_width<V>(queries - first);
      attend_panels<V>(block, first, count, key, {turned, kAttentionKeys, values.columns, keys},
                       {scores, ptrdiff_t{kAttentionKeys} * kPanel}, upcoming);
      first += count;
    }
  }
  for (int64_t first = 0; first < queries; first += kPanel)
    close_panel<V>(block, query_panel<V>(block, first));
}

// One query's scores for `keys` keys, with the lanes along the keys. The rest of the last vector is
// -inf.
template <class V>
RUSH_INLINE void score_keys(const AttentionBlock& block, int64_t query, int64_t first_key,
                            int64_t keys, float* scores) {
  const float* q = block.queries.data + query * block.queries.stride;
  for_vectors<V>(keys, [&](int64_t key, auto key_lanes) {
    V score = dot_rows(q, V::splat(block.scale), block.keys, first_key + key);
    if (block.soft_cap != 0) score = capped(score, block.soft_cap);
    if (block.mask != nullptr) {
      const float* mask = block.mask + query * block.mask_stride + first_key + key;
      score = masked(score, V::load(mask, key_lanes), block);
    }
    fill_rest(score, key_lanes, V::splat(-kInfinity)).store(scores + key, kAll);
  });
}

template <class V>
RUSH_KERNEL void attend_alone(const AttentionBlock& block, int64_t query) {
  const Rows& values = block.values;
  float* scores = block.scratch;
  float* sums = block.output + query * block.output_stride;
  for_vectors<V>(values.columns,
                 [&](int64_t i, auto lanes) { V::splat(0).store(sums + i, lanes); });
  V largest = V::splat(-FLT_MAX);
  V total = V::splat(0);
  const int64_t end = smaller(block.keys.rows, query + block.visible);
  for (int64_t key = 0; key < end; key += kAttentionKeys) {
    const int64_t keys = smaller(kAttentionKeys, end - key);
    const int64_t padded = (keys + V::kLanes - 1) / V::kLanes * V::kLanes;
    score_keys<V>(block, query, key, keys, scores);
    const auto score_at = [&](int64_t i, auto /*lanes*/) { return V::load(scores + i, kAll); };
    const V now = max(largest, Reducer<V, Reduction::kMax>::fold_row(padded, score_at));
    const V factor = weight_of(largest - now);
    V added = V::splat(0);
    for (int64_t i = 0; i < padded; i += V::kLanes) {
      const V weight = weight_of(score_at(i, kAll) - now);
      weight.store(scores + i, kAll);
      added = added + weight;
    }
    total = fma(total, factor, V::splat(sum(added)));
    largest = now;
    add_rows<V>({values.data + key * values.stride, values.stride, keys, values.columns}, scores,
                factor, sums);
  }
  for_vectors<V>(values.columns, [&](int64_t i, auto lanes) {
    normalised(V::load(sums + i, lanes), total, block).store(sums + i, lanes);
  });
}

template <class V>
void attention(const AttentionBlock& block) {
  if (block.queries.rows > kMostLoneQueries) return attend_in_panels<V>(block);
  for (int64_t query = 0; query < block.queries.rows; ++query) attend_alone<V>(block, query);
}

}  // namespace rush::kernels::simd
