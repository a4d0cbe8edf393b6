#include "ops/weighted.h"

#include <utility>

#include "kernels/direct_conv.h"
#include "kernels/winograd_conv.h"

namespace rush::ops {
namespace {

using kernels::WinogradConv;

struct Addresses {
  Address input;
  Address weights;
  Address bias;
  Address residual;
  Address output;
};

template <class Kernel>
Step step_of(Kernel kernel, const Addresses& at, uint64_t flops) {
  Step step{.kernel = kernel.name(), .flops = flops, .scratch_bytes = kernel.scratch_bytes()};
  step.run = [kernel = std::move(kernel), at](const Frame& frame) {
    kernel.run({frame.at(at.input), frame.at(at.weights), frame.at(at.bias), frame.at(at.residual),
                frame.at(at.output)},
               frame.team());
  };
  return step;
}

}  // namespace

void Weighted::pack(const Tensor& weights, std::shared_ptr<std::byte> memory) {
  const Tensor source = weights.rank() > 2 && !weights.dense() ? weights.clone() : weights;
  const Source layout = describe(source.shape, source.strides);
  source_shape_ = source.shape;
  filter_ = layout.filter;
  packed_ = {{DType::kFloat32, {filter_.size()}}, {1}, std::move(memory)};
  kernels::pack_filter(filter_, source.data<float>(), layout.strides,
                       channel_scales.empty() ? nullptr : channel_scales.data(),
                       packed_.data<float>());
  channel_scales = {};
}

void Weighted::check_bias(const Inputs& inputs, int64_t channels) {
  if (inputs.has(kBias) && inputs.shape(kBias) != Dims{channels}) {
    fail(ErrorKind::kBadInput, "its bias has shape {}, but there are {} output channels.",
         to_string(inputs.shape(kBias)), channels);
  }
}

Address Weighted::emit_packing(StepBuilder& builder, const View& weights,
                               const Source& source) const {
  const Address packed =
      builder.temporary({DType::kFloat32, {source.filter.size()}}, Dims{0}).address;
  builder.emit({"pack", [source, from = weights.address, packed](const Frame& frame) {
                  kernels::pack_filter(source.filter, frame.at(from), source.strides, nullptr,
                                       frame.at(packed));
                }});
  return packed;
}

const Tensor* Weighted::winograd_form(const Cpu& cpu) const {
  const std::scoped_lock lock(winograd_mutex_);
  if (winograd_.memory == nullptr) {
    const int64_t size = WinogradConv::expanded_size(filter_);
    const int64_t bytes = size * int64_t{sizeof(float)};
    if (cpu.spare_weight_bytes.fetch_sub(bytes) < bytes) {
      cpu.spare_weight_bytes.fetch_add(bytes);
      return nullptr;
    }
    winograd_ = Tensor::empty(DType::kFloat32, {size});
    WinogradConv::expand(cpu.kernels, filter_, packed_.data<float>(), winograd_.data<float>());
  }
  return &winograd_;
}

void Weighted::emit_product(StepBuilder& builder, const Product& product) const {
  const Cpu& cpu = builder.cpu();
  const kernels::WindowGeometry& geometry = product.geometry;
  Addresses at{product.input, {}, builder.dense_input(kBias), product.residual, product.output};
  const Source source =
      is_packed() ? Source{filter_} : describe(product.weights.shape, product.weights.strides);
  const kernels::Filter& filter = source.filter;
  const int64_t pixels = geometry.transposed ? geometry.input_pixels() : geometry.output_pixels();
  const uint64_t flops = uint64_t{2} * pixels * filter.groups * filter.outputs * filter.depth();

  if (!product.batch.empty()) {
    at.weights = product.weights.address;
    kernels::BatchedProduct batched({cpu.kernels, geometry, filter, product.epilogue, 1}, filter,
                                    source.strides, product.batch);
    const uint64_t total = flops * batched.count();
    builder.emit(step_of(std::move(batched), at, total));
    return;
  }
  at.weights = is_packed() ? builder.constant(packed_).address
                           : emit_packing(builder, product.weights, source);
  kernels::DirectConv direct(cpu.kernels, geometry, filter, product.epilogue, cpu.threads);
  if (cpu.plain || !WinogradConv::applies(geometry, filter) ||
      WinogradConv::cycles(cpu.kernels, geometry, filter) >= direct.cycles()) {
    builder.emit(step_of(std::move(direct), at, flops));
    return;
  }
  const bool gains = is_packed() && WinogradConv::gains_from_expanding(geometry, filter);
  const Tensor* expanded = gains ? winograd_form(cpu) : nullptr;
  if (expanded != nullptr) at.weights = builder.constant(*expanded).address;
  builder.emit(
      step_of(WinogradConv(cpu.kernels, geometry, filter, product.epilogue, expanded != nullptr),
              at, flops));
}

}  // namespace rush::ops
