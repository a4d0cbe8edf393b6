#pragma once

// Between real numbers and their quantised forms: real = (quantised - zero point) * scale.

#include "base/number_formats.h"
#include "ops/op.h"

namespace rush::ops {

// What a scale or a zero point applies to. One number is for the whole tensor.
struct Granularity {
  int64_t axis = 1;
  // If 0, they are vectors along the axis. Otherwise they have the tensor's shape, but for one
  // entry for each block of this many along the axis.
  int64_t block = 0;
  // They are known to be one number each, even where only a run tells which.
  bool whole = false;
};

inline constexpr Granularity kWholeTensor{.whole = true};

// Inputs: the tensor, the scale, and optionally the zero point.
struct Quantization : Op {
  explicit Quantization(const Granularity& extent) : granularity(extent) {}
  std::vector<Dims> infer(const Inputs& inputs) const final;

  Granularity granularity;
};

// To integers, the quotient is rounded to even before the zero point is added; the sum saturates,
// and NaN gives the lowest value. To floats, the sum is narrowed as by a Cast.
struct Quantize final : Quantization {
  struct Target {
    DType dtype;
    DType precision = DType::kFloat32;  // of the division
    Narrowing narrowing;
  };

  Quantize(const Target& to, const Granularity& extent) : Quantization(extent), target(to) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;

  Target target;
};

// Gives float32.
struct Dequantize final : Quantization {
  using Quantization::Quantization;
  DType result_dtype(std::span<const DType> inputs) const override;
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
