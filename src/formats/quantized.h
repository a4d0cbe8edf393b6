#pragma once

// Arithmetic on quantised values, written as operators of ours.

#include <optional>

#include "formats/composer.h"
#include "ops/window.h"

namespace rush::formats {

// Stands for (codes - zero_point) * scale. The zero point may be absent, and so may the scale where
// only sums are asked for.
struct Quantized {
  ValueId codes;
  ValueId scale = kAbsent;
  ValueId zero_point = kAbsent;
};

// How a result is to be quantised, with one scale for all of it.
struct Encoding {
  DType dtype;
  ValueId scale;
  ValueId zero_point = kAbsent;
};

// Of a value with one scale.
ValueId dequantize(Composer& composer, const Quantized& value);
ValueId quantize(Composer& composer, ValueId real, const Encoding& encoding);
// To uint8, with the range that the elements and 0 span.
Quantized quantize_to_fit(Composer& composer, ValueId real);

// Sums of products, and the real value of 1 in them. They are exact int32 for integer codes, and
// float32 for others.
struct Sums {
  ValueId values;
  ValueId scale;  // broadcasts to the values; absent if the factors have none
};

// A vector of scales or zero points goes with the rows of `a`, and with the columns of `b`.
Sums multiply(Composer& composer, const Quantized& a, const Quantized& b);
// One of the weights' goes with the output channels.
Sums convolve(Composer& composer, const Quantized& input, const Quantized& weights,
              ops::Window window, int64_t groups);

// A layer in the form that quantisers write, which passes make an integer step of.
struct RealFactors {
  ValueId input;
  ValueId weights;
  ValueId bias = kAbsent;
};

// Empty unless the codes have 8 bits, and all else is constant and of the usual shapes. The bias,
// which may be absent, counts in the units of the sums.
std::optional<RealFactors> real_factors(Composer& composer, const Quantized& input,
                                        const Quantized& weights, int64_t channel_axis,
                                        ValueId bias);

ValueId dequantize(Composer& composer, const Sums& sums);
ValueId requantize(Composer& composer, const Sums& sums, const Encoding& encoding);

}  // namespace rush::formats
