#pragma once

#include <utility>

#include "ops/op.h"
#include "ops/window.h"

namespace rush::ops {

// The sampling half of a deformable convolution: what each tap of each window reads, once it is
// moved by its offset. A pointwise convolution of the result does the rest.
//
// Inputs: [batch, channels, ...], the weights' shape, the offsets
// [batch, offset groups * taps * rank, ...], and optionally a factor for each sample
// [batch, offset groups * taps, ...].
// Output: [batch, groups * taps * channels of a group, windows].
struct DeformedColumns final : Op {
  DeformedColumns(Window geometry, int64_t group_count, int64_t offset_group_count)
      : window(std::move(geometry)), groups(group_count), offset_groups(offset_group_count) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 1 ? Use::kPlanning : Use::kElements; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Window window;
  int64_t groups;
  int64_t offset_groups;
};

}  // namespace rush::ops
