#pragma once

#include "kernels/resample.h"

namespace rush::ops {

struct Interpolation {
  enum class Mode : uint8_t { kNearest, kLinear, kCubic };
  // Where an output's centre lies in the input. The names are ONNX's.
  enum class Coordinates : uint8_t {
    kHalfPixel,
    kHalfPixelSymmetric,
    kPytorchHalfPixel,
    kAlignCorners,
    kAsymmetric,
    kTfHalfPixelForNearest,
  };
  enum class Rounding : uint8_t { kHalfDown, kHalfUp, kFloor, kCeil, kCeilWhenShrinking };

  Mode mode = Mode::kNearest;
  Coordinates coordinates = Coordinates::kHalfPixel;
  Rounding rounding = Rounding::kHalfDown;
  float cubic_a = -0.75F;
  // Taps outside the input are dropped, instead of repeating the edge.
  bool exclude_outside = false;
  bool antialias = false;
  // Coordinates are computed in float32, as PyTorch does. That moves a nearest neighbour now and
  // then, and shifts the weights in a wide picture by more than rounding elsewhere would.
  bool pytorch_arithmetic = false;
};

struct ResizedAxis {
  int64_t input;
  int64_t output;
  double scale = 0;  // 0 where it is output / input

  bool unchanged() const { return input == output && (scale == 0 || scale == 1); }
};

kernels::AxisFilter make_axis_filter(const Interpolation& interpolation, const ResizedAxis& axis);

}  // namespace rush::ops
