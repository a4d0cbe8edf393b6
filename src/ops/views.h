#pragma once

// Operators that give another view of their first input, and so cost nothing. Their other inputs
// are sizes, axes or bounds.

#include <utility>

#include "ops/op.h"

namespace rush::ops {

class ViewOp : public Op {
 public:
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
};

// The same elements in the same order. It copies only where the input's strides forbid a view.
class Reshaping : public ViewOp {
 public:
  void plan(StepBuilder& builder) const final;
};

// Makes the output hold the elements of `view`, in row-major order.
void emit_reshape(StepBuilder& builder, const View& view);

struct Identity final : Reshaping {
  bool keeps_rows_apart(const Inputs& /*inputs*/) const override { return true; }
  std::vector<Dims> infer(const Inputs& inputs) const override { return {inputs.shape(0)}; }
};

// Inputs: the tensor and its new shape, in which one -1 takes what is left.
struct Reshape final : Reshaping {
  explicit Reshape(bool copy_zeros) : zero_keeps_size(copy_zeros) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;

  bool zero_keeps_size;
};

// To a matrix whose columns begin at `axis`.
struct Flatten final : Reshaping {
  explicit Flatten(int64_t first_column) : axis(first_column) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;

  int64_t axis;
};

// Inputs: the tensor, and optionally the axes; without them, all of size 1.
struct Squeeze final : Reshaping {
  std::vector<Dims> infer(const Inputs& inputs) const override;
};

// Inputs: the tensor, and the new axes' places in the result.
struct Unsqueeze final : Reshaping {
  std::vector<Dims> infer(const Inputs& inputs) const override;
};

struct Transpose final : ViewOp {
  // What an empty order means.
  enum class Default : uint8_t { kReverse, kSwapLastTwo };

  explicit Transpose(Dims permutation, Default without_order = Default::kReverse)
      : order(std::move(permutation)), default_order(without_order) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Dims order;
  Default default_order;
};

// Inputs: the tensor, starts, ends, and optionally axes and steps. Bounds are clamped.
struct Slice final : ViewOp {
  std::optional<int64_t> lone_row(const Inputs& inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Inputs: the tensor, and a shape to broadcast it with.
struct Expand final : ViewOp {
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Inputs: the tensor, and optionally the parts' sizes; without them only the last may be smaller.
struct Split final : ViewOp {
  Split(int64_t along, size_t part_count) : axis(along), parts(part_count) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
  size_t parts;
};

}  // namespace rush::ops
