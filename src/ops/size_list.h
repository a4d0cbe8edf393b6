#pragma once

#include <vector>

#include "ops/op.h"

namespace rush::ops {

// Sizes [first, end) of a shape; the bounds may count from the end, and are clamped.
DimSpan sizes_between(DimSpan shape, int64_t first, int64_t end);

// Constants and sizes of its inputs, joined into one int64 list: what exporters spell as a tree of
// Shape, Gather, Unsqueeze and Concat.
struct SizeList final : Op {
  struct Piece {
    enum class Kind : uint8_t {
      kConstant,  // `first` itself
      kSize,      // of axis `first`, which must exist
      kSizes,     // of axes [first, end), as ShapeOf takes them
    };

    Kind kind;
    int64_t first;
    int64_t end = 0;
  };

  DType result_dtype(std::span<const DType> /*inputs*/) const override { return DType::kInt64; }
  Use use_of(size_t /*input*/) const override { return Use::kShapeOnly; }
  std::optional<Tensor> from_sizes(const Inputs& inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  // Each speaks of the input at its own index, which for a constant is absent.
  std::vector<Piece> pieces;
  // Whether the one piece is a number without axes.
  bool scalar = false;
};

}  // namespace rush::ops
