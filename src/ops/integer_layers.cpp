// How an IntegerConv and an IntegerMatMul are products.

#include <algorithm>

#include "ops/conv.h"
#include "ops/integer_product.h"
#include "ops/matmul.h"
#include "ops/matrix_batch.h"

namespace rush::ops {

bool IntegerConv::applies(const Inputs& inputs) const {
  const Dims& shape = weight_shape(inputs);
  return shape.size() > 2 && groups > 0 &&
         describe(shape, dense_strides(shape)).filter.depth() <= kSafeDepth;
}

int64_t IntegerConv::channels_of(const Dims& weights) const {
  return convolution_channels(window, groups, weights);
}

bool IntegerConv::goes_with_channels(const Dims& shape, const Dims& weights) const {
  if (shape.size() > weights.size()) return false;
  const int64_t count = element_count(shape);
  return count == 1 || (shape.size() + 1 >= weights.size() && count == channels_of(weights) &&
                        count == shape[shape.size() + 1 - weights.size()]);
}

FilterSource IntegerConv::describe(const Dims& weights, const Dims& strides) const {
  return convolution_filter(window, groups, weights, strides);
}

Dims IntegerConv::own_shape(const Inputs& inputs) const {
  Dims shape = convolution_shape(window, groups, inputs.shape(0), weight_shape(inputs));
  check_parameters(inputs, shape[1]);
  return shape;
}

void IntegerConv::plan_own(StepBuilder& builder, const Destination& destination) const {
  const DimSpan kernel = DimSpan(weight_shape(builder)).subspan(2);
  const kernels::CodeFilter filter = filter_of(builder);
  CodePadding padding;
  Window inner = window;
  if (!filter.depthwise()) {
    padding = {
        .groups = groups, .channel_multiple = filter.run, .zero = builder.dense_input(kInputZero)};
  }
  if (!filter.depthwise() && !window.transposed && window.border == kernels::Border::kZero) {
    for (const kernels::WindowAxis& axis : window.resolve(builder.shape(0), kernel)) {
      padding.before.push_back(axis.pad_begin);
      padding.after.push_back(axis.pad_end);
    }
    padding.before.insert(padding.before.begin() + 1, 0);
    padding.after.insert(padding.after.begin() + 1, 0);
    inner = {.strides = window.strides, .dilations = window.dilations};
  }
  const View input = native_codes(builder, builder.input(0), 1, padding);
  emit_product(
      builder,
      {.geometry =
           inner.geometry(input, kernel, destination.output, destination.residual_strides()),
       .input = input.address,
       .weights = is_packed() ? View{} : builder.input(kWeights, Layout::row_major(input.rank())),
       .destination = destination});
}

bool IntegerMatMul::applies(const Inputs& inputs) const {
  const Dims& shape = inputs.shape(0);
  return !shape.empty() && shape.back() <= kSafeDepth;
}

FilterSource IntegerMatMul::describe(const Dims& weights, const Dims& strides) const {
  return matrix_filter(weights, strides);
}

Dims IntegerMatMul::own_shape(const Inputs& inputs) const {
  const Dims& b = weight_shape(inputs);
  Dims shape = product_shape(inputs.shape(0), b);
  check_parameters(inputs, b.size() > 1 ? b.back() : 1);
  return shape;
}

Layout IntegerMatMul::own_layout(const Inputs& /*inputs*/, size_t rank) const {
  return {row_major_order(rank), std::min<size_t>(rank, 1)};
}

void IntegerMatMul::plan_own(StepBuilder& builder, const Destination& destination) const {
  const View a = native_codes(
      builder, builder.input(0), builder.shape(0).size() - 1,
      {.channel_multiple = filter_of(builder).run, .zero = builder.dense_input(kInputZero)});
  const MatrixBatch matrices(
      a,
      is_packed() ? View{{DType::kInt8, weight_shape(builder)}, {0, 0}} : builder.input(kWeights),
      destination.output, destination.residual);
  emit_product(builder,
               {matrices.geometry(), a.address, matrices.b, destination, matrices.varying_axes()});
}

}  // namespace rush::ops
