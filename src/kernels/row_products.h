#pragma once

#include <vector>

#include "kernels/batched_product.h"

namespace rush::kernels {

// Matrix products with so few rows on the left that the right-hand side is not worth packing.
class RowProducts {
 public:
  // The most rows that may meet one matrix.
  static constexpr int64_t kMostRows = 3;

  // `pattern` describes the whole of one matrix, without pointers. The `axes` lead to every row.
  RowProducts(const KernelSet& kernels, const RowProduct& pattern,
              std::vector<BatchedProduct::Axis> axes);

  uint64_t flops() const {
    return uint64_t{2} * rows_ * pattern_.matrix.rows * pattern_.matrix.columns;
  }

  // There is no bias.
  void run(const ConvData& data, const Team& team) const;

 private:
  void (*kernel_)(const RowProduct&);
  RowProduct pattern_;
  std::vector<BatchedProduct::Axis> axes_;
  int64_t rows_ = 1;
};

}  // namespace rush::kernels
