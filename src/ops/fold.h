#pragma once

// Operators that put what windows took from an image back in its place.

#include <utility>

#include "ops/op.h"
#include "ops/window.h"

namespace rush::ops {

// Adds up overlapping windows, as torch.nn.Fold does. Inputs: [batch, channels * taps, windows],
// the image's size, and the window's.
struct Fold final : Op {
  explicit Fold(Window geometry) : window(std::move(geometry)) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Window window;
};

// Zeros, but for a max pool's results. Inputs: those, their row-major indices in the whole output,
// and optionally the output's shape.
struct MaxUnpool final : Op {
  MaxUnpool(Dims size, Window geometry) : kernel(std::move(size)), window(std::move(geometry)) {
    window.transposed = true;
  }
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 2 ? Use::kPlanning : Use::kElements; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Dims kernel;
  Window window;
};

}  // namespace rush::ops
