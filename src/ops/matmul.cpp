#include "ops/matmul.h"

#include <algorithm>

#include "kernels/row_products.h"
#include "ops/matrix_batch.h"

namespace rush::ops {
namespace {

Dims batch_of(const Dims& shape) {
  return {shape.begin(), shape.end() - std::min<ptrdiff_t>(std::ssize(shape), 2)};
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

void emit_row_products(StepBuilder& builder, const MatrixBatch& matrices,
                       const kernels::Epilogue& epilogue) {
  const View& b = matrices.b;
  const size_t last = b.rank() - 1;
  const bool transposed = b.strides[last] != 1;
  const size_t across = transposed ? last : last - 1;
  const kernels::Rows matrix{nullptr, static_cast<ptrdiff_t>(b.strides[across]), b.shape[across],
                             b.shape[transposed ? last - 1 : last]};
  std::vector<MatrixBatch::Axis> axes;
  axes.reserve(last);
  for (size_t axis = 0; axis < last; ++axis) axes.push_back(matrices.along(axis));
  axes.back().weights = 0;  // the rows share it
  const kernels::RowProducts products(
      builder.cpu().kernels, {.matrix = matrix, .transposed = transposed, .epilogue = epilogue},
      std::move(axes));
  const auto run = [products, row = matrices.a.address, weights = b.address,
                    residual = matrices.residual ? matrices.residual->address : Address{},
                    output = matrices.output.address](const Frame& frame) {
    products.run({frame.at(row), frame.at(weights), nullptr, frame.at(residual), frame.at(output)},
                 frame.team());
  };
  builder.emit({"row-product", run, products.flops()});
}

}  // namespace

Weighted::Source MatMul::describe(const Dims& weights, const Dims& strides) const {
  return matrix_filter(weights, strides);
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
  const MatrixBatch matrices(builder.input(0, own_layout(builder, builder.shape(0).size())),
                             is_packed() ? View{{DType::kFloat32, weight_shape(builder)}, {0, 0}}
                                         : builder.input(kWeights),
                             destination.output, destination.residual);
  if (!is_packed() && !builder.has(kBias) && is_worth_reading_in_place(matrices.a, matrices.b))
    return emit_row_products(builder, matrices, destination.epilogue);
  emit_product(builder, {.geometry = matrices.geometry(),
                         .input = matrices.a.address,
                         .weights = matrices.b,
                         .residual = destination.residual_address(),
                         .output = destination.output.address,
                         .epilogue = destination.epilogue,
                         .batch = matrices.varying_axes()});
}

}  // namespace rush::ops
