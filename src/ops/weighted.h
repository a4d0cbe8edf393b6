#pragma once

#include <memory>
#include <vector>

#include "kernels/batched_product.h"
#include "ops/filter_source.h"
#include "ops/fusible.h"
#include "ops/packed_weights.h"

namespace rush::ops {

// What convolutions and matrix products share: weights that are packed, at load if they are
// constant and otherwise in each run, and the kernels that take them.
class Weighted : public Fusible, public Packable {
 public:
  static constexpr size_t kBias = 2;  // optional, one for each output channel
  size_t residual_input() const final { return 3; }
  DType result_dtype(std::span<const DType> inputs) const final;

  // The number of output channels, or 0 if such weights cannot be packed at load. Throws for
  // weights that are invalid.
  virtual int64_t packable_channels(const Dims& weights) const = 0;
  // Weights that are packed at load may be float16.
  std::shared_ptr<PackedForm> prepare_packing(const Tensor& weights) final;
  void pack(const Tensor& weights, PackedForm& form) const final;
  void adopt(std::shared_ptr<const PackedForm> form) final;

  // Until packing, a factor for each output channel, if there are any.
  std::vector<float> channel_scales;
  // Whether to pack for kernels::HalfConv. Where that applies, the input may be float16 too.
  bool half_precision = false;
  bool writes_halves = false;
  std::shared_ptr<const PackedWeights> packed;

 protected:
  using Source = FilterSource;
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

  bool is_packed() const { return packed != nullptr; }
  const Dims& weight_shape(const Inputs& inputs) const {
    return is_packed() ? packed->recipe.source_shape : inputs.shape(kWeights);
  }
  static void check_bias(const Inputs& inputs, int64_t channels);
  void emit_product(StepBuilder& builder, Product product) const;

 private:
  static Address emit_packing(StepBuilder& builder, const View& weights, const Source& source);
};

}  // namespace rush::ops
