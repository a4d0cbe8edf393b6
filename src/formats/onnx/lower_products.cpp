// Convolutions and matrix products.

#include "formats/onnx/lowerings.h"
#include "formats/onnx/window_attributes.h"

namespace rush::formats::onnx {
namespace {

Outputs convolve(NodeContext& node, ops::Window window) {
  node.ignore("kernel_shape");
  return {node.convolve(node.input(0), node.input(1), node.optional_input(2), std::move(window),
                        node.integer("group", 1))};
}

Outputs conv(NodeContext& node) { return convolve(node, window_of(node)); }

Outputs conv_transpose(NodeContext& node) {
  ops::Window window = window_of(node);
  window.transposed = true;
  window.output_padding = node.integers("output_padding");
  window.output_size = node.integers("output_shape");
  return convolve(node, std::move(window));
}

Outputs matmul(NodeContext& node) { return {node.matmul(node.input(0), node.input(1))}; }

Outputs gemm(NodeContext& node) {
  const auto matrix = [&](size_t index, std::string_view transposed) {
    return node.flag(transposed) ? node.swap_last_two(node.input(index)) : node.input(index);
  };
  const ValueId product = node.matmul(matrix(0, "transA"), matrix(1, "transB"));
  const ValueId addend = node.optional_input(2);
  const float alpha = node.real("alpha", 1);
  const float beta = node.real("beta", 1);
  const bool adds = addend != kAbsent && beta != 0;
  node.ignore("broadcast");

  // Integers with a fractional factor go through float64, and the result is truncated.
  const DType dtype = node.dtype(product);
  const bool exact = Composer::holds(dtype, alpha) && (!adds || Composer::holds(dtype, beta));
  const auto scaled = [&](ValueId value, float factor) {
    if (!exact) value = node.cast(value, DType::kFloat64);
    return factor == 1 ? value : node.times(value, node.wrapped_like(factor, value));
  };
  const ValueId term = scaled(product, alpha);
  return {node.cast(adds ? node.plus(term, scaled(addend, beta)) : term, dtype)};
}

constexpr Lowering kProductLowerings[] = {
    {"Conv", conv},
    {"ConvTranspose", conv_transpose},
    {"Gemm", gemm},
    {"MatMul", matmul},
};

}  // namespace

std::span<const Lowering> product_lowerings() { return kProductLowerings; }

}  // namespace rush::formats::onnx
