#pragma once

#include <vector>

#include "kernels/direct_conv.h"

namespace rush::kernels {

// Matrix products whose right-hand sides are known only in a run, and differ along some axes. Each
// is packed into a thread's scratch and used there.
class BatchedProduct {
 public:
  // The number of products along an axis, and the strides from one to the next.
  struct Axis {
    int64_t size;
    int64_t input;
    int64_t weights;
    int64_t residual;
    int64_t output;
  };

  BatchedProduct(DirectConv product, const Filter& filter, const FilterStrides& strides,
                 std::vector<Axis> axes);

  // The memory of product number `index`.
  static ConvData data_of(ConvData data, const std::vector<Axis>& axes, int64_t index);

  static const char* name() { return "batched-gemm"; }
  size_t scratch_bytes() const { return packed_bytes_ + product_.scratch_bytes(); }
  int64_t count() const { return count_; }

  // The weights in `data` are not packed.
  void run(const ConvData& data, const Team& team) const;

 private:
  DirectConv product_;
  Filter filter_;
  FilterStrides strides_;
  std::vector<Axis> axes_;
  size_t packed_bytes_;
  int64_t count_ = 1;
};

}  // namespace rush::kernels
