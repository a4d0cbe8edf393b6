#pragma once

#include "ops/block_weights.h"
#include "ops/fusible.h"

namespace rush::ops {

// Floats times the transpose of a BlockSource. Inputs: the floats, the codes, and an optional bias.
class BlockMatMul final : public Fusible, public BlockWeights {
 public:
  static constexpr size_t kBias = 2;

  // With `may_quantize`, each row may be rounded to 8 bits in the weights' blocks.
  BlockMatMul(const BlockSource& source, bool may_quantize)
      : BlockWeights(source), may_quantize_(may_quantize) {}

  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override {
    return input == kWeights ? Use::kPlanning : Use::kElements;
  }
  size_t residual_input() const override { return 3; }
  bool keeps_rows_apart(const Inputs& inputs) const override {
    return !inputs.has(kWeights) && inputs.shape(0).size() >= 2;
  }
  int64_t channels() const { return layout().channels; }

 private:
  Dims own_shape(const Inputs& inputs) const override;
  Layout own_layout(const Inputs& inputs, size_t rank) const override;
  void plan_own(StepBuilder& builder, const Destination& destination) const override;

  bool may_quantize_;
};

}  // namespace rush::ops
