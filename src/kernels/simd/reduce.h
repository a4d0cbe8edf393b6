#pragma once

#include "kernels/simd/common.h"

namespace rush::kernels::simd {

template <class V, Reduction Kind>
struct Reducer {
  RUSH_INLINE static V start() {
    if constexpr (Kind == Reduction::kSum) return V::splat(0);
    return V::splat(Kind == Reduction::kMax ? -kInfinity : kInfinity);
  }
  RUSH_INLINE static V combine(V a, V b) {
    if constexpr (Kind == Reduction::kSum) return a + b;
    return Kind == Reduction::kMax ? max_nan(a, b) : min_nan(a, b);
  }

  // Combines term(0) ... term(count - 1), lane by lane. Four chains hide the latency, and a sum of
  // blocks' sums keeps the rounding error small.
  template <class Term>
  RUSH_INLINE static V fold(int64_t count, const Term& term) {
    constexpr int64_t kBlock = 256;
    V total = start();
    for (int64_t begin = 0; begin < count; begin += kBlock) {
      const int64_t end = smaller(begin + kBlock, count);
      V chains[] = {start(), start(), start(), start()};
      int64_t i = begin;
      for (; i + 4 <= end; i += 4) {
        RUSH_UNROLL for (int c = 0; c < 4; ++c) chains[c] = combine(chains[c], term(i + c));
      }
      for (; i < end; ++i) chains[0] = combine(chains[0], term(i));
      total = combine(total, combine(combine(chains[0], chains[1]), combine(chains[2], chains[3])));
    }
    return total;
  }

  // Combines all of term(index, lanes) over a row; the result is in every lane.
  template <class Term>
  RUSH_INLINE static V fold_row(int64_t size, const Term& term) {
    const int64_t whole = size / V::kLanes;
    V total = fold(whole, [&](int64_t i) { return term(i * V::kLanes, kAll); });
    if (const auto rest = static_cast<int>(size % V::kLanes); rest > 0) {
      total = combine(total, fill_rest(term(whole * V::kLanes, rest), rest, start()));
    }
    if constexpr (Kind == Reduction::kSum) return V::splat(sum(total));
    float lanes[V::kLanes];
    total.store(lanes, kAll);
    RUSH_UNROLL for (int i = 0; i < V::kLanes; ++i) total = combine(total, V::splat(lanes[i]));
    return total;
  }
};

template <class V, class Body>
RUSH_INLINE void with_reducer(Reduction reduction, const Body& body) {
  switch (reduction) {
    case Reduction::kSum:
      return body(Reducer<V, Reduction::kSum>{});
    case Reduction::kMax:
      return body(Reducer<V, Reduction::kMax>{});
    case Reduction::kMin:
      return body(Reducer<V, Reduction::kMin>{});
  }
}

template <class V>
RUSH_KERNEL void reduce_rows(const Rows& input, Reduction reduction, float scale, float* output) {
  with_reducer<V>(reduction, [&](auto reducer) {
    for (int64_t row = 0; row < input.rows; ++row) {
      const float* x = input.data + row * input.stride;
      const V total = reducer.fold_row(
          input.columns, [&](int64_t i, auto lanes) { return V::load(x + i, lanes); });
      (total * V::splat(scale)).store(output + row, 1);
    }
  });
}

template <class V>
RUSH_KERNEL void reduce_columns(const Rows& input, Reduction reduction, float scale,
                                float* output) {
  with_reducer<V>(reduction, [&](auto reducer) {
    for_vectors<V>(input.columns, [&](int64_t column, auto lanes) {
      const V total = reducer.fold(input.rows, [&](int64_t row) {
        return V::load(input.data + row * input.stride + column, lanes);
      });
      (total * V::splat(scale)).store(output + column, lanes);
    });
  });
}

}  // namespace rush::kernels::simd
