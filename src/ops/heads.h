#pragma once

// What leads to attention and follows it, where a file's operator takes several ranks alike.

#include "ops/views.h"

namespace rush::ops {

// To [batch, heads, tokens, size]. Inputs: the tensor, either that already or
// [batch, tokens, heads * size], and for the latter the number of heads.
struct SplitHeads final : ViewOp {
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Undoes what SplitHeads did to the second input.
struct JoinHeads final : Op {
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kShapeOnly; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Which keys are not padding, as bool [batch, 1, 1 or queries, keys].
//
// Inputs: an int32 description, and the list [batch, queries, keys]. The description is each
// sequence's end [batch], its end and then its start [2 * batch], or a flag for each key
// [batch, keys] or [batch, queries, keys].
struct UnpaddedKeys final : Op {
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
