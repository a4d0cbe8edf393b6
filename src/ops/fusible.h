#pragma once

#include <optional>

#include "ops/op.h"

namespace rush::ops {

// An operator that can absorb the activations and the addition that follow it.
class Fusible : public Op {
 public:
  DType result_dtype(std::span<const DType> inputs) const override { return float32_only(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const final;
  void plan(StepBuilder& builder) const final;

  // The index of the optional input that is added; it follows the operator's own.
  virtual size_t residual_input() const = 0;

  kernels::Epilogue epilogue;

 protected:
  // Where the operator's own result goes. Both views fit its layout.
  struct Destination {
    View output;
    std::optional<View> residual;
    kernels::Epilogue epilogue;

    Address residual_address() const { return residual ? residual->address : Address{}; }
    Dims residual_strides() const { return residual ? residual->strides : Dims{}; }
  };

  virtual Dims own_shape(const Inputs& inputs) const = 0;
  virtual Layout own_layout(const Inputs& inputs, size_t rank) const = 0;
  virtual void plan_own(StepBuilder& builder, const Destination& destination) const = 0;

 private:
  void plan_with_broadcast_residual(StepBuilder& builder, const Dims& shape,
                                    const Layout& layout) const;
};

}  // namespace rush::ops
