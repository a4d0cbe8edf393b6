#pragma once

// Quantised values in hand-made graphs.

#include "ops/code_format.h"
#include "ops/quantize.h"
#include "support/network.h"

namespace rush::test {

// A tensor of any integer type.
inline Tensor integers(DType dtype, const Dims& values, const Dims& shape) {
  Tensor tensor = Tensor::empty(dtype, shape);
  visit_dtype(dtype, [&]<class T>(T) {
    for (size_t i = 0; i < values.size(); ++i) tensor.data<T>()[i] = static_cast<T>(values[i]);
  });
  return tensor;
}

inline DType any_code_type(Random& random) { return random.among({DType::kUint8, DType::kInt8}); }

inline int64_t any_code(Random& random, DType dtype) {
  return random.between(0, 255) - (dtype == DType::kInt8 ? 128 : 0);
}

// Its scale is within a factor of two above `least_scale`.
inline ops::CodeFormat any_format(Random& random, float least_scale) {
  const DType dtype = any_code_type(random);
  const float scale = least_scale * static_cast<float>(random.between(997, 1994)) / 997;
  return {dtype, scale, static_cast<int32_t>(any_code(random, dtype) / 2 + 40)};
}

inline std::vector<ValueId> with_format(Network& network, ValueId value,
                                        const ops::CodeFormat& format) {
  return {value, network.constant(Tensor::scalar(format.scale)),
          network.constant(integers(format.dtype, {format.zero}, {}))};
}

inline ValueId dequantized(Network& network, ValueId codes, const ops::CodeFormat& format) {
  return network.add<ops::Dequantize>(with_format(network, codes, format), ops::Granularity{});
}

inline ValueId quantized(Network& network, ValueId real, const ops::CodeFormat& format) {
  return network.add<ops::Quantize>(with_format(network, real, format),
                                    ops::Quantize::Target{format.dtype}, ops::Granularity{});
}

}  // namespace rush::test
