#pragma once

#include "ops/indices.h"
#include "ops/matmul.h"

namespace rush::ops {

// Gathers from the packed weights of a matrix product, so that a table of embeddings that is tied
// to it is held only once. Inputs: the indices, and a constant float32 or float16 matrix that is
// not thin. The result has a column of it for each index.
class GatherColumns final : public Op, public Packable {
 public:
  GatherColumns(DType dtype, Negatives negatives, bool half_precision)
      : dtype_(dtype), negatives_(negatives) {
    product_.half_precision = half_precision;
  }

  // Whether the matrix is a transposed view of the table, and its packed form can serve for it.
  static bool are_tied(const Tensor& table, const Tensor& matrix);

  DType result_dtype(std::span<const DType> /*inputs*/) const override { return dtype_; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  std::shared_ptr<PackedForm> prepare_packing(const Tensor& weights) override {
    return product_.prepare_packing(weights);
  }
  void pack(const Tensor& weights, PackedForm& form) const override {
    product_.pack(weights, form);
  }
  void adopt(std::shared_ptr<const PackedForm> form) override { product_.adopt(std::move(form)); }

 private:
  DType dtype_;
  Negatives negatives_;
  MatMul product_;  // never run; its recipe is what finds the other's weights
};

}  // namespace rush::ops
