#pragma once

#include "ops/op.h"

namespace rush::ops {

// Attention as a recurrence over one [key size, value size] matrix for each head of the values.
// At each token the matrix decays, gains the key times the value, and is read with the query.
//
// Queries, keys and values are [batch, tokens, heads, size]; adjacent heads share where they have
// fewer. Outputs: the result, the last state, and optionally the state after every token.
struct LinearAttention final : Op {
  static constexpr size_t kKeys = 1;
  static constexpr size_t kValues = 2;
  // These are optional.
  static constexpr size_t kState = 3;  // [batch, heads, key size, value size]
  static constexpr size_t kDecay = 4;  // logarithms: [batch, tokens, heads, 1 or key size]
  // [batch, tokens, 1 or heads]. With it the matrix learns only what it fails to recall.
  static constexpr size_t kRate = 5;

  LinearAttention(float factor, bool every_state) : scale(factor), keeps_states(every_state) {}
  DType result_dtype(std::span<const DType> inputs) const override { return float32_only(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  float scale;  // 0 stands for 1 / sqrt(key size)
  bool keeps_states;
};

}  // namespace rush::ops
