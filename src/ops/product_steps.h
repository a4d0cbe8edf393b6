#pragma once

// Chooses among the kernels for a convolution or a matrix product, and emits their steps.

#include "kernels/winograd_grid.h"
#include "ops/op.h"
#include "ops/packed_weights.h"

namespace rush::ops {

struct ConvAddresses {
  Address input;
  Address weights;
  Address bias;
  Address residual;
  Address output;
  Address resized;
  Address pooled;

  kernels::ConvData in(const Frame& frame) const {
    return {frame.at(input),  frame.at(weights), frame.at(bias),  frame.at(residual),
            frame.at(output), frame.at(resized), frame.at(pooled)};
  }
};

struct ProductJob {
  kernels::WindowGeometry geometry;
  kernels::Filter filter;
  kernels::Epilogue epilogue;
  ConvAddresses at;
  const PackedWeights* packed;  // null for weights that are packed in each run
  const Tensor* bias;           // null if it is absent, or only a run will tell

  uint64_t flops() const;
};

template <class Kernel>
Step product_step(Kernel kernel, const ConvAddresses& at, uint64_t flops) {
  Step step{.kernel = kernel.name(), .flops = flops, .scratch_bytes = kernel.scratch_bytes()};
  step.run = [kernel = std::move(kernel), at](const Frame& frame) {
    kernel.run(at.in(frame), frame.team());
  };
  return step;
}

// Whether a float32 convolution is fastest by Winograd's method. It needs no strides to tell.
bool prefers_winograd(const Cpu& cpu, const kernels::WindowGeometry& geometry,
                      const kernels::Filter& filter);
void emit_winograd(StepBuilder& builder, const ProductJob& job,
                   const kernels::WinogradNeighbours& neighbours);

// The node's first input and its output may be float16 if kernels::HalfConv applies to the filter.
void emit_product_steps(StepBuilder& builder, const ProductJob& job);

}  // namespace rush::ops
