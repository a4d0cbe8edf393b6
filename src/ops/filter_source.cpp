#include "ops/filter_source.h"

#include "base/error.h"
#include "base/limits.h"

namespace rush::ops {

int64_t convolution_channels(const Window& window, int64_t groups, const Dims& weights) {
  if (weights.size() < 3 || groups < 1 || groups > limits::kWindow || weights[0] % groups != 0) {
    fail(ErrorKind::kDamaged, "weights of shape {} do not make a convolution with {} groups.",
         to_string(weights), groups);
  }
  return window.transposed ? weights[1] * groups : weights[0];
}

FilterSource convolution_filter(const Window& window, int64_t groups, const Dims& weights,
                                const Dims& strides) {
  const int64_t per_group = weights[0] / groups;
  const int64_t taps = element_count(DimSpan(weights).subspan(2));
  if (window.transposed) {
    return {{groups, weights[1], per_group, taps},
            {per_group * strides[0], strides[1], strides[0], 1}};
  }
  return {{groups, per_group, weights[1], taps},
          {per_group * strides[0], strides[0], strides[1], 1}};
}

FilterSource matrix_filter(const Dims& weights, const Dims& strides) {
  const size_t last = weights.size() - 1;
  if (last == 0) return {{.inputs = weights[0]}, {.input = strides[0]}};
  return {{.outputs = weights[last], .inputs = weights[last - 1]},
          {.output = strides[last], .input = strides[last - 1]}};
}

}  // namespace rush::ops
