#pragma once

// Signals end in an axis of size 1 if they are real, and of size 2 if they are complex.

#include "ops/real.h"
#include "ops/views.h"

namespace rush::ops {

// Inputs: the signal, the axis to transform, and optionally the length to cut or pad it to.
struct Dft final : Op {
  static constexpr size_t kAxis = 1;
  static constexpr size_t kLength = 2;

  Dft(bool backwards, bool half) : inverse(backwards), one_sided(half) {}
  DType result_dtype(std::span<const DType> inputs) const override {
    return real_dtype(inputs.first(1));
  }
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  bool inverse;
  // The spectrum lacks the negative frequencies, so that its inverse is real.
  bool one_sided;
};

// Turns an axis into two: frames, which may overlap, and the elements of each.
// Inputs: the tensor, the length of a frame, and the step from one to the next.
struct Frames final : ViewOp {
  explicit Frames(int64_t along) : axis(along) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
};

// Triangles on the mel scale whose corners lie on whole bins, as float64 [bins, bands].
// Inputs: bands, the transform's length, the sample rate, and the lowest and highest frequency.
struct MelWeights final : Op {
  DType result_dtype(std::span<const DType> /*inputs*/) const override { return DType::kFloat64; }
  Use use_of(size_t /*input*/) const override { return Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
