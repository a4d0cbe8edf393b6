#pragma once

#include "ops/weighted.h"
#include "ops/window.h"

namespace rush::ops {

// The shape of a Conv's result; throws where there is none.
Dims convolution_shape(const Window& window, int64_t groups, const Dims& input,
                       const Dims& weights);

// Convolution of any rank. Inputs: [batch, channels, ...], weights, optional bias. The weights are
// [outputs, inputs / groups, ...], or [inputs, outputs / groups, ...] if the window is transposed.
class Conv final : public Weighted {
 public:
  Conv(Window geometry, int64_t group_count) : window(std::move(geometry)), groups(group_count) {}
  int64_t packable_channels(const Dims& weights) const override;
  // Once its weights are packed: its own result's shape, and its windows without any strides.
  Dims packed_shape(const Dims& input) const;
  kernels::WindowGeometry packed_geometry(const Dims& input) const;

  Window window;
  int64_t groups;

 private:
  Source describe(const Dims& weights, const Dims& strides) const override;
  Dims own_shape(const Inputs& inputs) const override;
  Layout own_layout(const Inputs& /*inputs*/, size_t rank) const override {
    return Layout::pixels(rank);
  }
  void plan_own(StepBuilder& builder, const Destination& destination) const override;
};

}  // namespace rush::ops
