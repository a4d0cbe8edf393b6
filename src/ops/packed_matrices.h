#pragma once

// Products whose rows are chosen while they run.

#include "ops/real.h"

namespace rush::ops {

// From [matrices, outputs, inputs] to [matrices, size], each as a kernels::RowProduct takes it.
// Being an operator of its own, it folds at load for constant weights. Its readers take the first
// shape as another input.
struct PackMatrices final : Op {
  DType result_dtype(std::span<const DType> inputs) const override { return real_dtype(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Multiplies each row by the matrices that it selects, as in a mixture of experts:
// [rows, inputs] and [rows, selections] give [rows, selections, outputs].
struct GroupedMatMul final : Op {
  static constexpr size_t kWeights = 1;     // packed
  static constexpr size_t kBias = 2;        // optional, [matrices, outputs]
  static constexpr size_t kSelections = 3;  // int64
  static constexpr size_t kWeightShape = 4;

  DType result_dtype(std::span<const DType> inputs) const override {
    return real_dtype(inputs.first(kSelections));
  }
  Use use_of(size_t input) const override {
    return input == kWeightShape ? Use::kPlanning : Use::kElements;
  }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
