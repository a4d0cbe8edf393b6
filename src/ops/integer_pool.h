#pragma once

// Averages from 8-bit codes to 8-bit codes.

#include <utility>

#include "ops/code_format.h"
#include "ops/pool.h"
#include "ops/reduce.h"

namespace rush::ops {

struct IntegerAverage : Op {
  // Of a window. Its sum stays far within an int32, and the list of its taps small.
  static constexpr int64_t kMostTaps = 65536;

  struct Formats {
    CodeFormat input;
    CodeFormat result;
    kernels::CodeRange range;
  };

  explicit IntegerAverage(const Formats& codes) : formats(codes) {}
  DType result_dtype(std::span<const DType> /*inputs*/) const final { return formats.result.dtype; }

  Formats formats;
};

// As a Pool that averages.
struct IntegerPool final : IntegerAverage {
  IntegerPool(const Formats& codes, const Pool& like)
      : IntegerAverage(codes), pool(like.kind, like.kernel, like.window) {}
  std::vector<Dims> infer(const Inputs& inputs) const override { return pool.infer(inputs); }
  void plan(StepBuilder& builder) const override;

  Pool pool;
};

// As a Reduce that takes the mean. It applies where that leaves an axis, and spans few elements.
struct IntegerMean final : IntegerAverage {
  IntegerMean(const Formats& codes, const Reduce& like)
      : IntegerAverage(codes), mean(like.kind, like.default_axes, like.keep_dims) {}
  bool applies(const Inputs& inputs) const override;
  Use use_of(size_t input) const override { return mean.use_of(input); }
  std::vector<Dims> infer(const Inputs& inputs) const override { return mean.infer(inputs); }
  void plan(StepBuilder& builder) const override;

  Reduce mean;
};

}  // namespace rush::ops
