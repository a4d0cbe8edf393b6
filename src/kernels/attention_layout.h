#pragma once

// The sizes that attention's kernel and its caller agree on. Plain data alone: see kernel_set.h.

#include "kernels/kernel_set.h"

namespace rush::kernels {

// Keys are taken this many at a time, which is whole vectors.
inline constexpr int kAttentionKeys = 96;
// The most queries whose scores are held at once.
inline constexpr int kAttentionTileQueries = 4 * kPanel;
// The most queries in a block, which share the cost of turning the values.
inline constexpr int kAttentionQueries = 16 * kPanel;

// The scratch holds, in floats: kAttentionQueries * (D + E + 2) for the queries, their sums, their
// largest scores and their totals, then kAttentionKeys * (kAttentionTileQueries + E) for the scores
// and values.
inline constexpr int kAttentionStatistics = 2;

}  // namespace rush::kernels
