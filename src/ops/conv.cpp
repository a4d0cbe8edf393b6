#include "ops/conv.h"

#include "base/limits.h"

namespace rush::ops {
namespace {

DimSpan kernel_of(const Dims& weights) { return DimSpan(weights).subspan(2); }

int64_t output_channels(const Window& window, int64_t groups, const Dims& weights) {
  if (weights.size() < 3 || groups < 1 || groups > limits::kWindow || weights[0] % groups != 0) {
    fail(ErrorKind::kDamaged, "weights of shape {} do not make a convolution with {} groups.",
         to_string(weights), groups);
  }
  return window.transposed ? weights[1] * groups : weights[0];
}

}  // namespace

Dims convolution_shape(const Window& window, int64_t groups, const Dims& input,
                       const Dims& weights) {
  const int64_t outputs = output_channels(window, groups, weights);
  const std::vector<kernels::WindowAxis> axes = window.resolve(input, kernel_of(weights));
  const int64_t channels = window.transposed ? weights[0] : weights[1] * groups;
  if (input[1] != channels) {
    fail(ErrorKind::kBadInput, "its input of shape {} has {} channels, but its weights take {}.",
         to_string(input), input[1], channels);
  }
  return output_shape(axes, outputs);
}

int64_t Conv::packable_channels(const Dims& weights) const {
  return output_channels(window, groups, weights);
}

Weighted::Source Conv::describe(const Dims& weights, const Dims& strides) const {
  const int64_t per_group = weights[0] / groups;
  const int64_t taps = element_count(kernel_of(weights));
  if (window.transposed) {
    return {{groups, weights[1], per_group, taps},
            {per_group * strides[0], strides[1], strides[0], 1}};
  }
  return {{groups, per_group, weights[1], taps},
          {per_group * strides[0], strides[0], strides[1], 1}};
}

Dims Conv::own_shape(const Inputs& inputs) const {
  Dims shape = convolution_shape(window, groups, inputs.shape(0), weight_shape(inputs));
  check_bias(inputs, shape[1]);
  return shape;
}

void Conv::plan_own(StepBuilder& builder, const Destination& destination) const {
  const size_t rank = destination.output.rank();
  const View input = builder.input(0, Layout::pixels(rank));
  emit_product(builder,
               {.geometry = window.geometry(input, kernel_of(weight_shape(builder)),
                                            destination.output, destination.residual_strides()),
                .input = input.address,
                .weights = is_packed() ? View{} : builder.input(kWeights, Layout::row_major(rank)),
                .residual = destination.residual_address(),
                .output = destination.output.address,
                .epilogue = destination.epilogue});
}

}  // namespace rush::ops
