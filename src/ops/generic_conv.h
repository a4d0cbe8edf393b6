#pragma once

#include <utility>

#include "ops/op.h"
#include "ops/window.h"

namespace rush::ops {

// Conv, without a bias, for the types that have no vector kernel: float64 and int32.
struct GenericConv final : Op {
  GenericConv(Window geometry, int64_t group_count)
      : window(std::move(geometry)), groups(group_count) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Window window;
  int64_t groups;
};

}  // namespace rush::ops
