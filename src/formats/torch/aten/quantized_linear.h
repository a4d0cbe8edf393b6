#pragma once

#include "formats/torch/aten/packed_parameters.h"

namespace rush::torch {

// A packed linear layer, for as many inputs as one operator gives it.
class QuantizedLinear {
 public:
  QuantizedLinear(Recorder& r, const PackedLinear& packed);

  TensorRef operator()(const TensorRef& real) const;
  // Quantises the input to fit first, unless the weights are float16.
  TensorRef dynamic(const TensorRef& real, bool reduce_range) const;

 private:
  Recorder& r_;
  bool half_;
  ValueId weights_;  // [inputs, outputs]
  ValueId bias_;
};

// Float weights as float16, which saturates.
TensorRef half_weights(Recorder& r, const TensorRef& weights);

}  // namespace rush::torch
