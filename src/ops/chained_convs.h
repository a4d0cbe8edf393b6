#pragma once

#include <vector>

#include "kernels/conv_chain.h"
#include "ops/conv.h"

namespace rush::ops {

// Convolutions of which each reads the one before, as a kernels::ConvChain. Their nodes, with
// packed weights, are this one's block. Inputs: the first one's, the last one's residual, and each
// bias.
class ChainedConvs final : public Op {
 public:
  static constexpr size_t kResidual = 1;
  static constexpr size_t kFirstBias = 2;

  explicit ChainedConvs(std::vector<const Conv*> convs) : convs_(std::move(convs)) {}

  bool applies(const Inputs& inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

 private:
  // Without strides.
  std::vector<kernels::ConvChain::Layer> layers_for(Dims shape) const;

  std::vector<const Conv*> convs_;
};

}  // namespace rush::ops
