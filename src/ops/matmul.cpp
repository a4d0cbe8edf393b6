#include "ops/matmul.h"

#include <algorithm>

namespace rush::ops {
namespace {

Dims batch_of(const Dims& shape) {
  return {shape.begin(), shape.end() - std::min<ptrdiff_t>(std::ssize(shape), 2)};
}

View with_unit_axis(View view, size_t place) {
  view.shape.insert(view.shape.begin() + static_cast<ptrdiff_t>(place), 1);
  view.strides.insert(view.strides.begin() + static_cast<ptrdiff_t>(place), 1);
  return view;
}

View broadcast_batch(const View& matrices, Dims batch) {
  batch.insert(batch.end(), matrices.shape.end() - 2, matrices.shape.end());
  return matrices.broadcast_to(batch);
}

Dims row_strides(Dims strides) {
  if (!strides.empty()) strides.pop_back();
  return strides;
}

}  // namespace

Weighted::Source MatMul::describe(const Dims& weights, const Dims& strides) const {
  const size_t last = weights.size() - 1;
  return {{.outputs = weights[last], .inputs = weights[last - 1]},
          {.output = strides[last], .input = strides[last - 1]}};
}

Dims product_shape(const Dims& a, const Dims& b) {
  if (a.empty() || b.empty() || a.back() != b[b.size() == 1 ? 0 : b.size() - 2]) {
    fail(ErrorKind::kBadInput, "shapes {} and {} cannot be multiplied.", to_string(a),
         to_string(b));
  }
  Dims shape = broadcast_shapes(batch_of(a), batch_of(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

Dims MatMul::own_shape(const Inputs& inputs) const {
  const Dims& b = weight_shape(inputs);
  Dims shape = product_shape(inputs.shape(0), b);
  check_bias(inputs, b.size() > 1 ? b.back() : 1);
  return shape;
}

Layout MatMul::own_layout(const Inputs& /*inputs*/, size_t rank) const {
  return {row_major_order(rank), std::min<size_t>(rank, 1)};
}

void MatMul::plan_own(StepBuilder& builder, const Destination& destination) const {
  View a = builder.input(0, own_layout(builder, builder.shape(0).size()));
  View b = is_packed() ? View{{DType::kFloat32, weight_shape(builder)}, {0, 0}}
                       : builder.input(kWeights);
  // A vector is a matrix whose axis of 1 the result lacks.
  Destination matrices = destination;
  const auto restore_axis = [&](size_t from_end) {
    const size_t place = matrices.output.rank() - from_end;
    matrices.output = with_unit_axis(matrices.output, place);
    if (matrices.residual) matrices.residual = with_unit_axis(*matrices.residual, place);
  };
  if (b.rank() == 1) {
    b = with_unit_axis(b, 1);
    restore_axis(0);
  }
  if (a.rank() == 1) {
    a = with_unit_axis(a, 0);
    restore_axis(1);
  }
  const Dims batch = batch_of(matrices.output.shape);
  plan_batch(builder, broadcast_batch(a, batch), broadcast_batch(b, batch), matrices);
}

// Everything that meets the same `b` is one product, whose pixels are all the rows.
void MatMul::plan_batch(StepBuilder& builder, const View& a, const View& b,
                        const Destination& destination) const {
  Product product{.geometry = {.input_strides = row_strides(a.strides),
                               .output_strides = row_strides(destination.output.strides),
                               .residual_strides = row_strides(destination.residual_strides())},
                  .input = a.address,
                  .weights = b,
                  .residual = destination.residual_address(),
                  .output = destination.output.address,
                  .epilogue = destination.epilogue};
  for (size_t axis = 0; axis + 1 < a.rank(); ++axis) {
    const bool varies = axis + 2 < b.rank() && b.shape[axis] > 1 && b.strides[axis] != 0;
    const int64_t rows = varies ? 1 : a.shape[axis];
    product.geometry.axes.push_back({.input = rows, .output = rows});
    if (!varies) continue;
    product.batch.push_back(
        {.size = b.shape[axis],
         .input = a.strides[axis],
         .weights = b.strides[axis],
         .residual = destination.residual ? destination.residual->strides[axis] : 0,
         .output = destination.output.strides[axis]});
  }
  emit_product(builder, product);
}

}  // namespace rush::ops
