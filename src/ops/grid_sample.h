#pragma once

// Images of any rank, read at the points of a grid. A point's coordinates run from -1 to 1 across
// the image, with the last axis's first. With `align_corners` those ends are the centres of the
// outermost pixels, and otherwise their outer edges.

#include "ops/op.h"

namespace rush::ops {

// Inputs: [batch, channels, ...], and the grid [batch, ..., coordinates]. Nearest neighbours may be
// of any type; otherwise the image has the grid's.
struct GridSample final : Op {
  enum class Mode : uint8_t { kNearest, kLinear, kCubic };
  // What lies outside the image.
  enum class Padding : uint8_t { kZeros, kBorder, kReflection };

  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Mode mode = Mode::kLinear;
  Padding padding = Padding::kZeros;
  bool align_corners = false;
  // Where ONNX and PyTorch part: at ties in a mirror, and at points that are not finite.
  bool as_pytorch = false;
};

// The grid that holds an image's own pixels, transformed. Inputs: the matrices
// [batch, coordinates, coordinates + 1], and the image's shape.
struct AffineGrid final : Op {
  explicit AffineGrid(bool aligned) : align_corners(aligned) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  bool align_corners;
};

}  // namespace rush::ops
