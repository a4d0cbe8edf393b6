#pragma once

#include <optional>
#include <utility>

#include "base/tensor.h"

namespace rush::audio {

// Tensors that these take are dense float32.

inline constexpr double kUsualDecibelRange = 80;

struct DecibelScale {
  double multiplier;                // 10 for power, 20 for amplitude
  double floor;                     // what smaller values are raised to
  std::optional<double> reference;  // the largest value, if none
  std::optional<double> range;      // how far below its peak the result may go
};
Tensor to_decibels(const Tensor& values, const DecibelScale& scale);

// Of [..., 2]. The phase is in radians.
std::pair<Tensor, Tensor> magnitude_and_phase(const Tensor& spectra);

// To a mean of 0 and a variance of 1 along the axis; `epsilon` is added to the variance.
Tensor standardize(const Tensor& values, int64_t axis, double epsilon);

// The samples of [..., samples] from the first frame to the last in which some channel is within
// `range` decibels of the loudest.
std::pair<int64_t, int64_t> find_sound(const Tensor& signals, double range, int64_t frame_length,
                                       int64_t hop);

}  // namespace rush::audio
