#pragma once

#include <utility>

#include "ops/op.h"
#include "ops/window.h"

namespace rush::ops {

// Pooling of any rank over [batch, channels, ...].
struct Pool final : Op {
  enum class Kind : uint8_t {
    kMax,
    kAverage,
    kAverageWithPadding,  // the divisor counts the padding, but not what ceil mode adds past it
  };

  Pool(Kind reduction, Dims size, Window geometry)
      : kind(reduction), kernel(std::move(size)), window(std::move(geometry)) {}
  DType result_dtype(std::span<const DType> inputs) const override { return float32_only(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
  Dims kernel;
  Window window;
};

}  // namespace rush::ops
