#pragma once

// The weights of convolutions and matrix products, as the filters that kernels take.

#include "kernels/filter.h"
#include "ops/window.h"

namespace rush::ops {

struct FilterSource {
  kernels::Filter filter;
  kernels::FilterStrides strides;
};

// Of the output. Throws for weights that make no convolution.
int64_t convolution_channels(const Window& window, int64_t groups, const Dims& weights);
// The axes from the third on must be dense.
FilterSource convolution_filter(const Window& window, int64_t groups, const Dims& weights,
                                const Dims& strides);
// Of the last two axes, or of a vector as a column.
FilterSource matrix_filter(const Dims& weights, const Dims& strides);

}  // namespace rush::ops
