#pragma once

#include <cstddef>

#include "common/tensors.h"
#include "picture/picture.h"
#include "rushlight/rushlight.hpp"

namespace rushlight::cli {

// The first picture in a dense tensor, as planes of numbers.
struct Planes {
  Planes(const Value& tensor, bool prefer_channels_last);

  size_t pixel_count() const { return static_cast<size_t>(size.width * size.height); }
  size_t value_count() const { return pixel_count() * channels; }
  double at(size_t pixel, size_t channel) const {
    return numbers[channels_last ? pixel * channels + channel : channel * pixel_count() + pixel];
  }

  Numbers numbers;
  rush_dtype dtype;
  Size size;
  size_t channels = 1;
  bool channels_last = false;
  Statistics statistics;
};

}  // namespace rushlight::cli
