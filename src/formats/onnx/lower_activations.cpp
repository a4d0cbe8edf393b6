// The activation functions of networks.

#include <limits>

#include "formats/onnx/lowerings.h"
#include "ops/align.h"

namespace rush::formats::onnx {
namespace {

using kernels::Function;
using ops::Binary;
using ops::Unary;

Outputs relu(NodeContext& node) {
  const ValueId input = node.input(0);
  if (node.dtype(input) == DType::kFloat32) {
    return {node.activate(input, {Function::kClamp, 0, std::numeric_limits<float>::infinity()})};
  }
  return {node.binary(Binary::Kind::kMax, input, node.number_like(0, input))};
}

Outputs leaky_relu(NodeContext& node) {
  return {node.activate(node.input(0), {Function::kLeakyRelu, node.real("alpha", 0.01F)})};
}

Outputs prelu(NodeContext& node) {
  const ValueId input = node.input(0);
  // Until then the slopes went with the channels, and not by broadcasting.
  const ValueId slopes =
      node.opset() < 7 ? node.add<ops::Align>({node.input(1), input}, 1) : node.input(1);
  return {node.binary(Binary::Kind::kPrelu, input, slopes)};
}

Outputs thresholded_relu(NodeContext& node) {
  const ValueId input = node.input(0);
  const ValueId passes = node.less(node.number_like(node.real("alpha", 1), input), input);
  return {node.where(passes, input, node.number_like(0, input))};
}

Outputs shrink(NodeContext& node) {
  const ValueId input = node.input(0);
  const DType dtype = node.dtype(input);
  const float threshold = node.real("lambd", 0.5F);
  const float bias = node.real("bias", 0);
  const ValueId real = is_floating(dtype) ? input : node.cast(input, DType::kFloat64);
  const ValueId value = Composer::holds(dtype, bias) ? input : real;
  const auto moved = [&](float by) { return node.plus(value, node.wrapped_like(by, value)); };
  const ValueId above = node.where(node.less(node.number_like(threshold, real), real), moved(-bias),
                                   node.number_like(0, value));
  const ValueId below = node.less(real, node.number_like(-threshold, real));
  return {node.cast(node.where(below, moved(bias), above), dtype)};
}

Outputs sigmoid(NodeContext& node) { return {node.activate(node.input(0), {Function::kSigmoid})}; }

Outputs hard_sigmoid(NodeContext& node) {
  return {node.activate(
      node.input(0), {Function::kHardSigmoid, node.real("alpha", 0.2F), node.real("beta", 0.5F)})};
}

Outputs hard_swish(NodeContext& node) {
  const ValueId input = node.input(0);
  if (node.dtype(input) != DType::kFloat64) {
    return {node.activate(input, {Function::kHardSwish, 1.F / 6, 0.5F})};
  }
  // An activation's slope is a float32, and a sixth needs more digits.
  const ValueId sixth = node.over(input, node.number_like(6, input));
  return {node.times(input, node.activate(sixth, {Function::kHardSigmoid, 1, 0.5F}))};
}

Outputs swish(NodeContext& node) {
  const ValueId input = node.input(0);
  const float alpha = node.real("alpha", 1);
  if (alpha == 1) return {node.activate(input, {Function::kSilu})};
  const ValueId gate = node.times(input, node.number_like(alpha, input));
  return {node.times(input, node.activate(gate, {Function::kSigmoid}))};
}

Outputs gelu(NodeContext& node) {
  const auto form = node.choose<Function>(
      "approximate", {{"none", Function::kGelu}, {"tanh", Function::kGeluTanh}});
  return {node.activate(node.input(0), {form})};
}

template <Outputs (*Gate)(NodeContext&)>
Outputs gated(NodeContext& node) {
  return {node.times(Gate(node)[0], node.input(1))};
}

template <Unary::Kind K>
Outputs exponential_unit(NodeContext& node) {
  return {node.add<Unary>({node.input(0)}, K, node.real("alpha", 1))};
}

Outputs selu(NodeContext& node) {
  const bool short_defaults = node.opset() < 6;
  const float alpha = node.real("alpha", short_defaults ? 1.6732F : 1.67326319F);
  const float gamma = node.real("gamma", short_defaults ? 1.0507F : 1.05070102F);
  const ValueId value = node.add<Unary>({node.input(0)}, Unary::Kind::kElu, alpha);
  return {node.times(value, node.number_like(gamma, value))};
}

Outputs softplus(NodeContext& node) { return {node.unary(Unary::Kind::kSoftplus, node.input(0))}; }

Outputs mish(NodeContext& node) {
  return {node.times(node.input(0), node.activate(softplus(node)[0], {Function::kTanh}))};
}

Outputs softsign(NodeContext& node) {
  const ValueId input = node.input(0);
  const ValueId size = node.unary(Unary::Kind::kAbs, input);
  return {node.over(input, node.plus(size, node.number_like(1, input)))};
}

constexpr Lowering kActivationLowerings[] = {
    {"Celu", exponential_unit<Unary::Kind::kCelu>},
    {"Elu", exponential_unit<Unary::Kind::kElu>},
    {"GeGLU", gated<gelu>},
    {"Gelu", gelu},
    {"HardSigmoid", hard_sigmoid},
    {"HardSwish", hard_swish},
    {"LeakyRelu", leaky_relu},
    {"Mish", mish},
    {"PRelu", prelu},
    {"Relu", relu},
    {"Selu", selu},
    {"Shrink", shrink},
    {"Sigmoid", sigmoid},
    {"Softplus", softplus},
    {"Softsign", softsign},
    {"SwiGLU", gated<swish>},
    {"Swish", swish},
    {"ThresholdedRelu", thresholded_relu},
};

}  // namespace

std::span<const Lowering> activation_lowerings() { return kActivationLowerings; }

}  // namespace rush::formats::onnx
