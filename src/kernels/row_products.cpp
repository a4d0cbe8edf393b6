#include "kernels/row_products.h"

#include <algorithm>
#include <utility>

namespace rush::kernels {

RowProducts::RowProducts(const KernelSet& kernels, const RowProduct& pattern,
                         std::vector<BatchedProduct::Axis> axes)
    : kernel_(kernels.row_product), pattern_(pattern), axes_(std::move(axes)) {
  for (const BatchedProduct::Axis& axis : axes_) rows_ *= axis.size;
}

void RowProducts::run(const ConvData& data, const Team& team) const {
  constexpr int kFlopsPerCycle = 8;
  const bool transposed = pattern_.transposed;
  const int64_t width = transposed ? pattern_.matrix.rows : pattern_.matrix.columns;
  const int64_t parts = ceil_div(width, kRowProductWidth);
  team.for_ranges(rows_ * parts, static_cast<int64_t>(flops() / kFlopsPerCycle),
                  [&](int64_t task, int64_t end, int /*thread*/) {
                    for (; task < end; ++task) {
                      const ConvData one = BatchedProduct::data_of(data, axes_, task / parts);
                      const int64_t first = task % parts * kRowProductWidth;
                      RowProduct product = pattern_;
                      product.row = one.input;
                      product.matrix.data =
                          one.weights + first * (transposed ? product.matrix.stride : 1);
                      (transposed ? product.matrix.rows : product.matrix.columns) =
                          std::min<int64_t>(kRowProductWidth, width - first);
                      product.residual = one.residual != nullptr ? one.residual + first : nullptr;
                      product.output = one.output + first;
                      kernel_(product);
                    }
                  });
}

}  // namespace rush::kernels
