#pragma once

#include "base/number_formats.h"
#include "support/tensors.h"

namespace rush::test {

// With the same strides, and ending where an unreadable page begins.
inline Tensor narrowed(const Tensor& floats) {
  int64_t extent = 1;
  for (size_t axis = 0; axis < floats.rank(); ++axis)
    extent += (floats.shape[axis] - 1) * floats.strides[axis];
  const Tensor room = Random(0).tensor({ceil_div(extent, 2)});
  Tensor halves{{DType::kFloat16, floats.shape},
                floats.strides,
                {room.memory, room.data() + extent % 2 * sizeof(uint16_t)}};
  for (int64_t i = 0; i < extent; ++i)
    halves.data<uint16_t>()[i] = encode_float16(floats.data<float>()[i]);
  return halves;
}

// Dense and row-major.
inline Tensor widened(const Tensor& halves) {
  const std::vector<double> numbers = halves.to_doubles();
  return Tensor::of(std::vector<float>(numbers.begin(), numbers.end()), halves.shape);
}

// A dense tensor, multiplied in place.
inline Tensor times(float factor, Tensor tensor) {
  for (int64_t i = 0; i < tensor.count(); ++i) tensor.data<float>()[i] *= factor;
  return tensor;
}

}  // namespace rush::test
