#pragma once

#include <cstddef>

#include "vision/image.h"

namespace rush::vision {

// The first picture in a tensor, as planes of numbers.
struct Planes {
  // `numbers` is dense, and float32 or float64; `dtype` is what the model gave. Throws unless it
  // has a height and a width.
  Planes(Tensor tensor, DType given_dtype, bool prefer_channels_last);

  size_t pixel_count() const { return static_cast<size_t>(size.width * size.height); }
  size_t value_count() const { return pixel_count() * channels; }
  double operator[](size_t index) const {
    return numbers.dtype == DType::kFloat32 ? numbers.data<float>()[index]
                                            : numbers.data<double>()[index];
  }
  double at(size_t pixel, size_t channel) const {
    return (*this)[channels_last ? pixel * channels + channel : channel * pixel_count() + pixel];
  }

  Tensor numbers;
  DType dtype;
  Size size;
  size_t channels = 1;
  bool channels_last = false;
  // Of the finite values.
  size_t finite = 0;
  double min = 0;
  double max = 0;
};

}  // namespace rush::vision
