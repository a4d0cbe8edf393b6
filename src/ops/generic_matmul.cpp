#include "ops/generic_matmul.h"

#include <algorithm>

#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/scalar_math.h"

namespace rush::ops {
namespace {

// A task is one row of this many columns. Rows run fastest, so that b's columns stay in cache.
constexpr int64_t kPanelColumns = 64;

// Matrices with the same batch axes. The rows of `b` and of the output are consecutive.
struct Product {
  View a;
  View b;
  View output;

  size_t batch_rank() const { return output.rank() - 2; }
  int64_t rows() const { return output.shape[batch_rank()]; }
  int64_t columns() const { return output.shape.back(); }
  int64_t panels() const { return ceil_div(columns(), kPanelColumns); }
};

template <class T>
void multiply_panel(const Product& product, const Frame& frame, int64_t task) {
  const size_t row_axis = product.batch_rank();
  const int64_t row = task % product.rows();
  const int64_t column = task / product.rows() % product.panels() * kPanelColumns;
  int64_t a = row * product.a.strides[row_axis];
  int64_t b = column;
  int64_t output = row * product.output.strides[row_axis] + column;
  int64_t batch = task / product.rows() / product.panels();
  for (size_t axis = row_axis; axis-- > 0; batch /= product.output.shape[axis]) {
    const int64_t index = batch % product.output.shape[axis];
    a += index * product.a.strides[axis];
    b += index * product.b.strides[axis];
    output += index * product.output.strides[axis];
  }

  T sums[kPanelColumns] = {};
  const auto accumulate = [&, a_step = product.a.strides.back(),
                           b_step = product.b.strides[row_axis]](auto width) {
    for (int64_t left = product.a.shape.back(); left > 0; --left, a += a_step, b += b_step) {
      const T factor = frame.at<T>(product.a.address)[a];
      const T* weights = frame.at<T>(product.b.address) + b;
      for (int64_t i = 0; i < width; ++i) {
        sums[i] = scalar::add(sums[i], scalar::multiply(factor, weights[i]));
      }
    }
  };
  // A constant width lets the compiler vectorise.
  const int64_t width = std::min(kPanelColumns, product.columns() - column);
  width == kPanelColumns ? accumulate(std::integral_constant<int64_t, kPanelColumns>{})
                         : accumulate(width);
  std::copy_n(sums, width, frame.at<T>(product.output.address) + output);
}

View with_unit_axis(const View& view, size_t from_end) {
  Dims shape = view.shape;
  shape.insert(shape.end() - from_end, 1);
  return *view.reshaped(shape);  // NOLINT(bugprone-unchecked-optional-access): any strides allow it
}

View with_batch_of(const View& output, const View& matrices) {
  Dims shape = output.shape;
  std::copy_n(matrices.shape.end() - 2, 2, shape.end() - 2);
  return matrices.broadcast_to(shape);
}

}  // namespace

DType GenericMatMul::result_dtype(std::span<const DType> inputs) const {
  require_numbers(inputs[0]);
  return common_dtype(inputs);
}

std::vector<Dims> GenericMatMul::infer(const Inputs& inputs) const {
  return {product_shape(inputs.shape(0), inputs.shape(1))};
}

void GenericMatMul::plan(StepBuilder& builder) const {
  View a = builder.input(0);
  View b = builder.input(1, {row_major_order(builder.shape(1).size()), 1});
  View output = builder.output(Layout::row_major(builder.output_type(0).rank()));
  // A vector is a matrix whose axis of 1 the result lacks.
  if (b.rank() == 1) {
    b = with_unit_axis(b, 0);
    output = with_unit_axis(output, 0);
  }
  if (a.rank() == 1) {
    a = with_unit_axis(a, 1);
    output = with_unit_axis(output, 1);
  }
  const auto multiply =
      visit_dtype(a.dtype, []<class T>(T) { return &multiply_panel<scalar::Signless<T>>; });
  const int64_t products = output.count() * a.shape.back();
  const auto run = [multiply, products,
                    product = Product{with_batch_of(output, a), with_batch_of(output, b), output}](
                       const Frame& frame) {
    const int64_t tasks = product.output.count() / product.columns() * product.panels();
    frame.team().for_ranges(tasks, products, [&](int64_t task, int64_t end, int) {
      for (; task < end; ++task) multiply(product, frame, task);
    });
  };
  builder.emit({"generic-gemm", run, 2 * static_cast<uint64_t>(products)});
}

}  // namespace rush::ops
