#pragma once

#include <array>

#include "base/tensor.h"
#include "kernels/kernel_set.h"
#include "vision/placement.h"

namespace rush::vision {

// The elements of a tensor that take one picture. Strides count elements.
struct Canvas {
  // Throws unless the tensor is one picture, of a type that can be written.
  static Canvas of(const Tensor& tensor, bool channels_last);

  Canvas part(Rect rect) const;
  // The same elements, addressed as the picture lies before it is transposed or turned upside down.
  Canvas transposed() const;
  Canvas upside_down() const;

  float* floats_at(int channel, int64_t row) const {
    return reinterpret_cast<float*>(data) + channel * channel_stride + row * y_stride;
  }
  void fill(const std::array<float, 4>& pixel) const;
  // From dense floats [channel][row][column]. Integers are rounded, and saturate.
  void write(const kernels::KernelSet& kernels, const float* planes) const;

  std::byte* data;
  DType dtype;
  Size size;
  int channels;
  ptrdiff_t x_stride;
  ptrdiff_t y_stride;
  ptrdiff_t channel_stride;
};

}  // namespace rush::vision
