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
    kSum,
  };
  // A max pool's second output: where in the whole input each window's first maximum lies. Images
  // and channels are counted row-major either way.
  enum class Indices : uint8_t {
    kNone,
    kRowMajor,
    kColumnMajor,
    kWithinPlane,  // PyTorch's: each channel counts from 0, and of several NaNs the last is taken
  };

  Pool(Kind reduction, Dims size, Window geometry, Indices numbering = Indices::kNone)
      : kind(reduction), kernel(std::move(size)), window(std::move(geometry)), indices(numbering) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  DType output_dtype(size_t output, std::span<const DType> inputs) const override {
    return output == 0 ? result_dtype(inputs) : DType::kInt64;
  }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Kind kind;
  Dims kernel;
  Window window;
  Indices indices;
};

}  // namespace rush::ops
