#include "ops/determinant.h"

#include <cmath>

#include "ops/strided_runs.h"

namespace rush::ops {
namespace {

// Gaussian elimination with partial pivoting, which destroys the matrix.
double eliminate(double* matrix, int64_t side) {
  double product = 1;
  for (int64_t column = 0; column < side; ++column) {
    double* const top = matrix + column * side;
    double* const end = matrix + side * side;
    double* pivot = top;
    for (double* row = top + side; row != end; row += side) {
      if (std::abs(row[column]) > std::abs(pivot[column]) || std::isnan(row[column])) pivot = row;
    }
    if (pivot != top) {
      std::swap_ranges(top, top + side, pivot);
      product = -product;
    }
    product *= top[column];
    if (top[column] == 0) continue;
    for (double* row = top + side; row != end; row += side) {
      const double factor = row[column] / top[column];
      for (int64_t i = column + 1; i < side; ++i) row[i] -= factor * top[i];
    }
  }
  return product;
}

template <class T>
void emit_determinants(StepBuilder& builder) {
  const TensorType& result = builder.output_type(0);
  const int64_t side = builder.shape(0).back();
  const auto run = [side, count = result.count(), from = builder.dense_input(0),
                    to = builder.output(Layout::row_major(result.rank())).address](
                       const Frame& frame) {
    for_items(frame.team(), count, side * side * side + 8, [&](int64_t i, int64_t end, int thread) {
      auto* matrix = frame.team().scratch<double>(thread);
      for (; i < end; ++i) {
        std::copy_n(frame.at<T>(from) + i * side * side, side * side, matrix);
        frame.at<T>(to)[i] = static_cast<T>(eliminate(matrix, side));
      }
    });
  };
  builder.emit({"determinant", run, 0, static_cast<size_t>(side * side) * sizeof(double)});
}

}  // namespace

std::vector<Dims> Determinant::infer(const Inputs& inputs) const {
  const Dims& shape = inputs.shape(0);
  if (shape.size() < 2 || shape.back() != shape[shape.size() - 2]) {
    fail(ErrorKind::kBadInput, "its input has shape {}, but must hold square matrices.",
         to_string(shape));
  }
  return {Dims(shape.begin(), shape.end() - 2)};
}

void Determinant::plan(StepBuilder& builder) const {
  visit_real(builder.find(0)->dtype, [&]<class T>(T) { emit_determinants<T>(builder); });
}

}  // namespace rush::ops
