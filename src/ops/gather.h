#pragma once

// Operators that read elements of any type from the places that indices choose. The data is read
// where it lies, through any strides.

#include "ops/indices.h"

namespace rush::ops {

// Inputs: the tensor, and int32 or int64 indices.
class Gathering : public Op {
 public:
  explicit Gathering(Negatives meaning = Negatives::kFromEnd) : negatives(meaning) {}
  DType result_dtype(std::span<const DType> inputs) const final;

  Negatives negatives;
};

// The indices' axes take the place of `axis`.
struct Gather final : Gathering {
  explicit Gather(int64_t along, Negatives meaning = Negatives::kFromEnd)
      : Gathering(meaning), axis(along) {}
  std::optional<int64_t> lone_row(const Inputs& inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
};

// One element for each index, as in torch.gather.
struct GatherElements final : Gathering {
  explicit GatherElements(int64_t along, Negatives meaning = Negatives::kFromEnd)
      : Gathering(meaning), axis(along) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
};

// One slice for each tuple along the indices' last axis.
struct GatherND final : Gathering {
  explicit GatherND(int64_t shared_axes = 0) : batch_axes(shared_axes) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t batch_axes;
};

// Reverses the start of each sequence. Inputs: the tensor, whose first two axes are time and the
// batch in either order, and each sequence's length.
struct ReverseSequence final : Op {
  explicit ReverseSequence(size_t time) : time_axis(time) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  size_t time_axis;
};

// Copies the slices, for each place along the data's first `leading_axes`, to memory that has
// their stacked layout.
void emit_gather(StepBuilder& builder, const View& data, const Slices& slices, size_t leading_axes,
                 const Address& output);

}  // namespace rush::ops
