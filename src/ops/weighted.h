#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "kernels/batched_product.h"
#include "ops/fusible.h"

namespace rush::ops {

// What convolutions and matrix products share: weights that are packed, at load if they are
// constant and otherwise in each run, and the kernels that take them.
class Weighted : public Fusible {
 public:
  static constexpr size_t kWeights = 1;
  static constexpr size_t kBias = 2;  // optional, one for each output channel
  size_t residual_input() const final { return 3; }

  // The number of output channels, or 0 if such weights cannot be packed at load. Throws for
  // weights that are invalid.
  virtual int64_t packable_channels(const Dims& weights) const = 0;
  // Floats that such weights take when packed.
  int64_t packed_size(const Dims& weights) const {
    return describe(weights, dense_strides(weights)).filter.size();
  }
  // Packs constant weights into `memory`, each output channel times its `channel_scales` entry if
  // there are any. The node's weight input must then be dropped.
  void pack(const Tensor& weights, std::shared_ptr<std::byte> memory);

  std::vector<float> channel_scales;

 protected:
  struct Source {
    kernels::Filter filter;
    kernels::FilterStrides strides;
  };
  // One product. Its weights are those packed at load, or else `weights`.
  struct Product {
    kernels::WindowGeometry geometry;
    Address input;
    View weights;
    Address residual;
    Address output;
    kernels::Epilogue epilogue;
    // The axes along which it is repeated with other weights.
    std::vector<kernels::BatchedProduct::Axis> batch;
  };

  // The axes from the third on are dense.
  virtual Source describe(const Dims& weights, const Dims& strides) const = 0;

  bool is_packed() const { return packed_.memory != nullptr; }
  const Dims& weight_shape(const Inputs& inputs) const {
    return is_packed() ? source_shape_ : inputs.shape(kWeights);
  }
  static void check_bias(const Inputs& inputs, int64_t channels);
  void emit_product(StepBuilder& builder, const Product& product) const;

 private:
  Address emit_packing(StepBuilder& builder, const View& weights, const Source& source) const;
  // Null if the model's budget is spent.
  const Tensor* winograd_form(const Cpu& cpu) const;

  Dims source_shape_;
  kernels::Filter filter_;
  Tensor packed_;
  // Made by the first plan that gains from it, and shared by all.
  mutable std::mutex winograd_mutex_;
  mutable Tensor winograd_;
};

}  // namespace rush::ops
