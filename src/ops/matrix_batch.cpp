#include "ops/matrix_batch.h"

#include <algorithm>
#include <utility>

namespace rush::ops {
namespace {

void insert_unit_axis(View& view, size_t place) {
  view.shape.insert(view.shape.begin() + static_cast<ptrdiff_t>(place), 1);
  view.strides.insert(view.strides.begin() + static_cast<ptrdiff_t>(place), 1);
}

View repeated_like(const View& matrices, Dims shape) {
  std::copy(matrices.shape.end() - 2, matrices.shape.end(), shape.end() - 2);
  return matrices.broadcast_to(shape);
}

Dims strides_of_rows(Dims strides) {
  strides.pop_back();
  return strides;
}

bool varies_along(const View& matrices, size_t axis) {
  return axis + 2 < matrices.rank() && matrices.shape[axis] > 1 && matrices.strides[axis] != 0;
}

}  // namespace

MatrixBatch::MatrixBatch(View left, View right, View result, std::optional<View> addend)
    : a(std::move(left)),
      b(std::move(right)),
      output(std::move(result)),
      residual(std::move(addend)) {
  // A vector is a matrix whose axis of 1 the result lacks.
  const auto restore_axis = [&](View& vector, size_t place) {
    insert_unit_axis(vector, place);
    const size_t in_result = output.rank() + place - 1;
    insert_unit_axis(output, in_result);
    if (residual) insert_unit_axis(*residual, in_result);
  };
  if (b.rank() == 1) restore_axis(b, 1);
  if (a.rank() == 1) restore_axis(a, 0);
  a = repeated_like(a, output.shape);
  b = repeated_like(b, output.shape);
}

MatrixBatch::Axis MatrixBatch::along(size_t axis) const {
  return {.size = a.shape[axis],
          .input = a.strides[axis],
          .weights = b.strides[axis],
          .residual = residual ? residual->strides[axis] : 0,
          .output = output.strides[axis]};
}

kernels::WindowGeometry MatrixBatch::geometry() const {
  kernels::WindowGeometry rows{
      .input_strides = strides_of_rows(a.strides),
      .output_strides = strides_of_rows(output.strides),
      .residual_strides = residual ? strides_of_rows(residual->strides) : Dims{}};
  for (size_t axis = 0; axis + 1 < a.rank(); ++axis) {
    const int64_t count = varies_along(b, axis) ? 1 : a.shape[axis];
    rows.axes.push_back({.input = count, .output = count});
  }
  return rows;
}

std::vector<MatrixBatch::Axis> MatrixBatch::varying_axes() const {
  std::vector<Axis> axes;
  for (size_t axis = 0; axis < a.rank(); ++axis) {
    if (varies_along(b, axis)) axes.push_back(along(axis));
  }
  return axes;
}

}  // namespace rush::ops
