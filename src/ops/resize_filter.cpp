#include "ops/resize_filter.h"

#include <algorithm>
#include <cmath>

namespace rush::ops {
namespace {

using Coordinates = Interpolation::Coordinates;
using Mode = Interpolation::Mode;
using Rounding = Interpolation::Rounding;

// x / scale. Multiplying first keeps a whole or half result exact, which rounding depends on.
double unscaled(double x, const ResizedAxis& axis) {
  return axis.scale > 0 ? x / axis.scale
                        : x * static_cast<double>(axis.input) / static_cast<double>(axis.output);
}

double exact_coordinate(Coordinates coordinates, const ResizedAxis& axis, double x) {
  const auto input = static_cast<double>(axis.input);
  const auto output = static_cast<double>(axis.output);
  const double length = axis.scale > 0 ? axis.scale * input : output;
  switch (coordinates) {
    case Coordinates::kAlignCorners:
      return axis.output == 1 ? 0 : x * (input - 1) / (output - 1);
    case Coordinates::kAsymmetric:
      return unscaled(x, axis);
    case Coordinates::kTfHalfPixelForNearest:
      return unscaled(x + 0.5, axis);
    case Coordinates::kHalfPixelSymmetric:
      return input / 2 * (1 - output / length) + unscaled(x + 0.5, axis) - 0.5;
    case Coordinates::kPytorchHalfPixel:
      return axis.output == 1 ? 0 : unscaled(x + 0.5, axis) - 0.5;
    default:
      return unscaled(x + 0.5, axis) - 0.5;
  }
}

double pytorch_coordinate(Coordinates coordinates, const ResizedAxis& axis, float x) {
  const auto input = static_cast<float>(axis.input);
  const auto output = static_cast<float>(axis.output);
  const float step = axis.scale > 0 ? static_cast<float>(1 / axis.scale) : input / output;
  switch (coordinates) {
    case Coordinates::kAlignCorners:
      return axis.output == 1 ? 0 : (input - 1) / (output - 1) * x;
    case Coordinates::kAsymmetric:
      return step * x;
    case Coordinates::kHalfPixel:
    case Coordinates::kPytorchHalfPixel:
      return std::fma(step, x + 0.5F, -0.5F);
    default:
      return exact_coordinate(coordinates, axis, x);
  }
}

double nearest(Rounding rounding, const ResizedAxis& axis, double x) {
  switch (rounding) {
    case Rounding::kHalfDown:
      return std::ceil(x - 0.5);
    case Rounding::kHalfUp:
      return std::floor(x + 0.5);
    case Rounding::kFloor:
      return std::floor(x);
    case Rounding::kCeil:
      return std::ceil(x);
    default:
      return unscaled(1, axis) > 1 ? std::ceil(x) : std::floor(x);
  }
}

// The triangle, or Keys's cubic.
double weight_at(const Interpolation& interpolation, double distance) {
  const double x = std::abs(distance);
  if (interpolation.mode == Mode::kLinear) return std::max(1 - x, 0.0);
  const double a = interpolation.cubic_a;
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

ptrdiff_t inside(double index, const ResizedAxis& axis) {
  return static_cast<ptrdiff_t>(std::clamp(index, 0.0, static_cast<double>(axis.input - 1)));
}

}  // namespace

kernels::AxisFilter make_axis_filter(const Interpolation& interpolation, const ResizedAxis& axis) {
  const bool blends = interpolation.mode != Mode::kNearest && !axis.unchanged();
  // Antialiasing widens the filter to cover every input.
  const double width = interpolation.antialias ? std::max(unscaled(1, axis), 1.0) : 1;
  const double radius = std::ceil(width * (interpolation.mode == Mode::kCubic ? 2 : 1));
  kernels::AxisFilter filter{axis.input, blends ? 2 * static_cast<int64_t>(radius) : 1, {}, {}};
  std::vector<double> weights(filter.taps);
  for (int64_t i = 0; i < axis.output; ++i) {
    const auto x = static_cast<double>(i);
    const double centre =
        interpolation.pytorch_arithmetic
            ? pytorch_coordinate(interpolation.coordinates, axis, static_cast<float>(i))
            : exact_coordinate(interpolation.coordinates, axis, x);
    if (!blends) {
      filter.indices.push_back(
          inside(axis.unchanged() ? x : nearest(interpolation.rounding, axis, centre), axis));
      filter.weights.push_back(1);
      continue;
    }
    double index = std::floor(centre) - radius;
    double total = 0;
    for (double& weight : weights) {
      filter.indices.push_back(inside(++index, axis));
      const bool dropped =
          interpolation.exclude_outside && static_cast<double>(filter.indices.back()) != index;
      weight = dropped ? 0 : weight_at(interpolation, (index - centre) / width);
      total += weight;
    }
    for (const double weight : weights)
      filter.weights.push_back(static_cast<float>(weight / total));
  }
  return filter;
}

}  // namespace rush::ops
