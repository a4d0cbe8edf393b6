#pragma once

#include "ops/op.h"

namespace rush::ops {

// Inputs: the tensor, and optionally the axes.
struct Reduce final : Op {
  enum class Kind : uint8_t { kSum, kMean, kMax, kMin, kProduct };
  // What is reduced when no axes are given.
  enum class Default : uint8_t { kAll, kNone, kAfterChannels };

  Reduce(Kind reduction, Default without_axes, bool keep)
      : kind(reduction), default_axes(without_axes), keep_dims(keep) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  std::vector<bool> reduced_axes(const Inputs& inputs) const;
  // Memory for the result, whose axes lie as the input's do in `order`.
  Address dense_output(StepBuilder& builder, const Dims& order) const;

  Kind kind;
  Default default_axes;
  bool keep_dims;
};

// The index of the largest or smallest element along an axis. NaN wins, as in PyTorch.
struct ArgExtreme final : Op {
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  bool largest = true;
  int64_t axis = 0;
  bool keep_dims = true;
  bool last_of_equals = false;
};

}  // namespace rush::ops
