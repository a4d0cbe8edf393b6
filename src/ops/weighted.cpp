#include "ops/weighted.h"

#include <utility>

#include "base/loan.h"
#include "ops/product_steps.h"

namespace rush::ops {

DType Weighted::result_dtype(std::span<const DType> inputs) const {
  if (!is_packed()) return Fusible::result_dtype(inputs);
  return writes_halves ? DType::kFloat16 : DType::kFloat32;
}

std::shared_ptr<PackedForm> Weighted::prepare_packing(const Tensor& weights) {
  if (packable_channels(weights.shape) == 0) return nullptr;
  const Source dense = describe(weights.shape, dense_strides(weights.shape));
  return std::make_shared<PackedWeights>(
      PackedWeights::Recipe{weights.shape, dense.filter, dense.strides,
                            std::exchange(channel_scales, {})},
      weights.dtype, half_precision);
}

void Weighted::pack(const Tensor& weights, PackedForm& form) const {
  const Tensor source = weights.rank() > 2 && !weights.dense() ? owned(weights).clone() : weights;
  static_cast<PackedWeights&>(form).fill(source, describe(source.shape, source.strides).strides);
}

void Weighted::adopt(std::shared_ptr<const PackedForm> form) {
  packed = std::static_pointer_cast<const PackedWeights>(std::move(form));
}

void Weighted::check_bias(const Inputs& inputs, int64_t channels) {
  if (inputs.has(kBias) && inputs.shape(kBias) != Dims{channels}) {
    fail(ErrorKind::kBadInput, "its bias has shape {}, but there are {} output channels.",
         to_string(inputs.shape(kBias)), channels);
  }
}

Address Weighted::emit_packing(StepBuilder& builder, const View& weights, const Source& source) {
  const Address target =
      builder.temporary({DType::kFloat32, {source.filter.size()}}, Dims{0}).address;
  builder.emit({"pack", [source, from = weights.address, target](const Frame& frame) {
                  kernels::pack_filter(source.filter, frame.at(from), source.strides, nullptr,
                                       frame.at(target));
                }});
  return target;
}

void Weighted::emit_product(StepBuilder& builder, Product product) const {
  const Source source = is_packed() ? Source{packed->recipe.filter}
                                    : describe(product.weights.shape, product.weights.strides);
  ProductJob job{.geometry = std::move(product.geometry),
                 .filter = source.filter,
                 .epilogue = product.epilogue,
                 .at = {product.input, product.weights.address, builder.dense_input(kBias),
                        product.residual, product.output},
                 .packed = packed.get(),
                 .bias = half_precision && builder.has(kBias) ? builder.known(kBias) : nullptr};
  if (!product.batch.empty()) {
    kernels::BatchedProduct batched(
        {builder.cpu().kernels, job.geometry, job.filter, job.epilogue, 1}, job.filter,
        source.strides, std::move(product.batch));
    const uint64_t flops = job.flops() * batched.count();
    return builder.emit(product_step(std::move(batched), job.at, flops));
  }
  job.at.weights = is_packed() ? builder.constant(packed->elements).address
                               : emit_packing(builder, product.weights, source);
  emit_product_steps(builder, job);
}

}  // namespace rush::ops
