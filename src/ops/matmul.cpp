#include "ops/matmul.h"

#include <algorithm>

#include "kernels/row_products.h"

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

// Whether few rows meet each matrix of `b`, and one of its axes is consecutive.
bool is_worth_reading_in_place(const View& a, const View& b) {
  int64_t rows = a.shape[a.rank() - 2];
  for (size_t axis = 0; axis + 2 < a.rank(); ++axis) {
    if (b.strides[axis] == 0) rows *= a.shape[axis];
  }
  return rows <= kernels::RowProducts::kMostRows && b.count() > 0 &&
         (b.strides.back() == 1 || b.strides[b.rank() - 2] == 1);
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
  a = broadcast_batch(a, batch);
  b = broadcast_batch(b, batch);
  const bool in_place = !is_packed() && !builder.has(kBias) && is_worth_reading_in_place(a, b);
  in_place ? plan_rows(builder, a, b, matrices) : plan_batch(builder, a, b, matrices);
}

void MatMul::plan_rows(StepBuilder& builder, const View& a, const View& b,
                       const Destination& destination) {
  const size_t last = b.rank() - 1;
  const bool transposed = b.strides[last] != 1;
  const size_t across = transposed ? last : last - 1;
  const kernels::Rows matrix{nullptr, static_cast<ptrdiff_t>(b.strides[across]), b.shape[across],
                             b.shape[transposed ? last - 1 : last]};
  std::vector<kernels::BatchedProduct::Axis> axes;
  axes.reserve(last);
  for (size_t axis = 0; axis < last; ++axis) {
    axes.push_back({.size = a.shape[axis],
                    .input = a.strides[axis],
                    .weights = axis + 1 < last ? b.strides[axis] : 0,
                    .residual = destination.residual ? destination.residual->strides[axis] : 0,
                    .output = destination.output.strides[axis]});
  }
  const kernels::RowProducts products(
      builder.cpu().kernels,
      {.matrix = matrix, .transposed = transposed, .epilogue = destination.epilogue},
      std::move(axes));
  const auto run = [products, row = a.address, weights = b.address,
                    residual = destination.residual_address(),
                    output = destination.output.address](const Frame& frame) {
    products.run({frame.at(row), frame.at(weights), nullptr, frame.at(residual), frame.at(output)},
                 frame.team());
  };
  builder.emit({"row-product", run, products.flops()});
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
