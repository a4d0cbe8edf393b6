#pragma once

// Convolutions and matrix products of 8-bit codes, whose sums are exact.

#include <memory>
#include <utility>

#include "kernels/batched_product.h"
#include "kernels/integer_conv.h"
#include "ops/code_format.h"
#include "ops/filter_source.h"
#include "ops/fusible.h"
#include "ops/packable.h"
#include "ops/window.h"

namespace rush::ops {

// sums = the product of (input - its zero point) and (weights - theirs), plus the bias. The result
// is those sums, or sums * scale + shift as floats, or the same rounded to codes. The inputs after
// the weights are optional; each is one number, or one for each output channel.
class IntegerProduct : public Fusible, public Packable {
 public:
  static constexpr size_t kInputZero = 2;   // int32, and always one number
  static constexpr size_t kWeightZero = 3;  // int32
  static constexpr size_t kBias = 4;        // int32
  static constexpr size_t kScale = 5;
  static constexpr size_t kShift = 6;
  size_t residual_input() const final { return 7; }
  // No sum of so many products leaves an int32. ONNX's integer operators may wrap around, but one
  // that stands for float arithmetic applies only up to this depth.
  static constexpr int64_t kSafeDepth = INT32_MAX / (255 * 255);

  explicit IntegerProduct(DType result) : result_type(result) {}
  DType result_dtype(std::span<const DType> inputs) const final;

  // Must be called before packing, whose form depends on the kernels.
  void choose_kernels(const Cpu& cpu) { kernels_ = cpu.kernels.integers; }
  std::shared_ptr<PackedForm> prepare_packing(const Tensor& weights) final;
  void pack(const Tensor& weights, PackedForm& form) const final;
  void adopt(std::shared_ptr<const PackedForm> form) final;

  // The number of output channels, or 0 if weights of this shape do not tell.
  virtual int64_t channels_of(const Dims& weights) const = 0;
  // Whether a tensor of this shape broadcasts to the result as one number for each of them.
  virtual bool goes_with_channels(const Dims& shape, const Dims& weights) const = 0;

  DType result_type;                // int32, float32, uint8 or int8
  kernels::CodeRange result_range;  // of codes

 protected:
  // One product, or a batch of them with other weights each.
  struct Product {
    kernels::WindowGeometry geometry;
    Address input;
    View weights;  // unless they are packed
    const Destination& destination;
    std::vector<kernels::BatchedProduct::Axis> batch;
  };

  // The axes from the third on are dense.
  virtual FilterSource describe(const Dims& weights, const Dims& strides) const = 0;
  virtual bool is_transposed() const { return false; }

  bool is_packed() const { return packed_ != nullptr; }
  const Dims& weight_shape(const Inputs& inputs) const;
  kernels::CodeFilter filter_of(const StepBuilder& builder) const;
  void check_parameters(const Inputs& inputs, int64_t channels) const;
  void emit_product(StepBuilder& builder, const Product& product) const;

 private:
  struct Packed;

  const kernels::IntegerKernels* kernels_ = nullptr;
  std::shared_ptr<const Packed> packed_;
};

// As Conv.
class IntegerConv final : public IntegerProduct {
 public:
  IntegerConv(DType result, Window geometry, int64_t group_count)
      : IntegerProduct(result), window(std::move(geometry)), groups(group_count) {}
  bool applies(const Inputs& inputs) const override;
  int64_t channels_of(const Dims& weights) const override;
  bool goes_with_channels(const Dims& shape, const Dims& weights) const override;

  Window window;
  int64_t groups;

 private:
  FilterSource describe(const Dims& weights, const Dims& strides) const override;
  bool is_transposed() const override { return window.transposed; }
  Dims own_shape(const Inputs& inputs) const override;
  Layout own_layout(const Inputs& /*inputs*/, size_t rank) const override {
    return Layout::pixels(rank);
  }
  void plan_own(StepBuilder& builder, const Destination& destination) const override;
};

// As MatMul. The output channels are the columns.
class IntegerMatMul final : public IntegerProduct {
 public:
  using IntegerProduct::IntegerProduct;
  bool applies(const Inputs& inputs) const override;
  int64_t channels_of(const Dims& weights) const override {
    return weights.size() == 2 ? weights[1] : 0;
  }
  bool goes_with_channels(const Dims& shape, const Dims& weights) const override {
    return weights.size() == 2 && (shape == Dims{1} || shape == Dims{weights[1]});
  }

 private:
  FilterSource describe(const Dims& weights, const Dims& strides) const override;
  Dims own_shape(const Inputs& inputs) const override;
  Layout own_layout(const Inputs& inputs, size_t rank) const override;
  void plan_own(StepBuilder& builder, const Destination& destination) const override;
};

}  // namespace rush::ops
