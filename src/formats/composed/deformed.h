#pragma once

// A deformable convolution: ops::DeformedColumns, and then a pointwise convolution.

#include "formats/composer.h"

namespace rush::formats {

// From [outputs, inputs, ...] to [outputs, taps * inputs, 1], in the order of the columns.
ValueId weights_for_columns(Composer& c, ValueId weights);

struct DeformedConvolution {
  ValueId input;
  ValueId weight_shape;  // the original one
  ValueId column_weights;
  ValueId offsets;
  ValueId mask = kAbsent;
  ValueId bias = kAbsent;
  ops::Window window;
  int64_t groups = 1;
  int64_t offset_groups = 1;
};

ValueId convolve_deformed(Composer& c, const DeformedConvolution& form);

}  // namespace rush::formats
