#pragma once

#include "ops/weighted.h"

namespace rush::ops {

// The shape of NumPy's matmul; throws where there is none.
Dims product_shape(const Dims& a, const Dims& b);

// NumPy's matmul: vectors, matrices and broadcast batches of them. Inputs: a, b, optional bias.
class MatMul final : public Weighted {
 public:
  int64_t packable_channels(const Dims& weights) const override {
    return weights.size() == 2 ? weights[1] : 0;
  }
  bool keeps_rows_apart(const Inputs& inputs) const override {
    return is_packed() && inputs.shape(0).size() >= 2;
  }

 private:
  Source describe(const Dims& weights, const Dims& strides) const override;
  Dims own_shape(const Inputs& inputs) const override;
  Layout own_layout(const Inputs& inputs, size_t rank) const override;
  void plan_own(StepBuilder& builder, const Destination& destination) const override;
};

}  // namespace rush::ops
