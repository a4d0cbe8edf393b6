// ONNX Runtime's fused operators, taken apart. The passes fuse them again in our own way.

#include <limits>
#include <string>

#include "formats/composed/norms.h"
#include "formats/onnx/lowerings.h"
#include "ops/rearrange.h"

namespace rush::formats::onnx {
namespace {

using kernels::Activation;
using kernels::Function;
using NormKind = ops::LayerNorm::Kind;

constexpr float kBertEpsilon = 1e-12F;

ValueId plus_optional(Composer& c, ValueId value, ValueId addend) {
  return addend != kAbsent ? c.plus(value, addend) : value;
}

template <Function F>
Outputs biased_gelu(NodeContext& node) {
  return {node.activate(plus_optional(node, node.input(0), node.optional_input(1)), {F})};
}

Outputs quick_gelu(NodeContext& node) {
  const ValueId input = node.input(0);
  const float alpha = node.real("alpha", 1.702F);
  if (alpha == 1) return {node.activate(input, {Function::kSilu})};
  const ValueId scaled = node.times(input, node.number_like(alpha, input));
  return {node.times(input, node.activate(scaled, {Function::kSigmoid}))};
}

Outputs bias_split_gelu(NodeContext& node) {
  const std::vector<ValueId> halves = node.split(node.plus(node.input(0), node.input(1)), -1, 2);
  return {node.times(halves[0], node.activate(halves[1], {Function::kGelu}))};
}

Outputs bias_add(NodeContext& node) {
  return {node.plus(node.plus(node.input(0), node.input(1)), node.input(2))};
}

template <NormKind Kind>
Outputs skip_layer_normalization(NodeContext& node) {
  constexpr bool kShifts = Kind == NormKind::kCentred;
  // The bias comes first, where the product before it can take it.
  const ValueId biased = plus_optional(node, node.input(0), node.optional_input(kShifts ? 4 : 3));
  const ValueId sum = node.plus(biased, node.input(1));
  const Affine affine{node.input(2), kShifts ? node.optional_input(3) : kAbsent};
  return {layer_norm(node, sum, affine, -1, node.real("epsilon", kBertEpsilon), Kind), kAbsent,
          kAbsent, sum};
}

Outputs embed_layer_normalization(NodeContext& node) {
  node.ignore("mask_index_type");
  const ValueId words = node.input(0);
  ValueId positions = node.optional_input(8);
  if (positions == kAbsent) positions = node.range(node.size(words, 1));
  ValueId sum =
      node.plus(node.gather(node.input(2), words, 0), node.gather(node.input(3), positions, 0));
  if (node.optional_input(1) != kAbsent || node.optional_input(4) != kAbsent) {
    sum = node.plus(sum, node.gather(node.input(4), node.input(1), 0));
  }
  const ValueId mask = node.optional_input(7);
  const ValueId lengths = mask != kAbsent
                              ? node.reduce(ops::Reduce::Kind::kSum, mask, {1}, /*keep_dims=*/false)
                              : node.expand(node.number(0, DType::kInt32), node.size(words, 0));
  return {
      layer_norm(node, sum, {node.input(5), node.input(6)}, -1, node.real("epsilon", kBertEpsilon)),
      lengths, sum};
}

Outputs fused_group_norm(NodeContext& node) {
  const std::string layout = node.flag("channels_last", true) ? "n.c" : "nc.";
  const ValueId input = node.add<ops::Rearrange>({node.input(0)}, layout, "nc.");
  ValueId result = group_norm(node, input, {node.input(1), node.input(2)}, node.count("groups"),
                              node.real("epsilon", 1e-5F));
  if (node.flag("activation")) result = node.activate(result, {Function::kSilu});
  return {node.add<ops::Rearrange>({result}, "nc.", layout)};
}

Outputs fused_matmul(NodeContext& node) {
  const auto matrices = [&](size_t index, std::string_view rows_first, std::string_view swapped) {
    ValueId value = node.input(index);
    if (node.flag(rows_first)) value = node.add<ops::Rearrange>({value}, "r.c", ".rc");
    return node.flag(swapped) ? node.swap_last_two(value) : value;
  };
  const ValueId left = matrices(0, "transBatchA", "transA");
  const ValueId product = node.matmul(left, matrices(1, "transBatchB", "transB"));
  const float alpha = node.real("alpha", 1);
  return {alpha != 1 ? node.times(product, node.number_like(alpha, product)) : product};
}

// `parameters` are alpha and beta, as far as they are stated.
ValueId fused_activation(NodeContext& node, ValueId value, const std::vector<float>& parameters) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto stated = [&](Function function, float alpha, float beta) {
    return Activation{function, !parameters.empty() ? parameters[0] : alpha,
                      parameters.size() > 1 ? parameters[1] : beta};
  };
  const auto activation = node.choose<Activation>(
      "activation", {{"", {}},
                     {"Relu", {Function::kClamp, 0, kInfinity}},
                     {"Clip", stated(Function::kClamp, -kInfinity, kInfinity)},
                     {"LeakyRelu", stated(Function::kLeakyRelu, 0.01F, 0)},
                     {"HardSigmoid", stated(Function::kHardSigmoid, 0.2F, 0.5F)},
                     {"HardSwish", {Function::kHardSwish, 1.F / 6, 0.5F}},
                     {"Sigmoid", {Function::kSigmoid}},
                     {"Tanh", {Function::kTanh}}});
  return activation.function != Function::kIdentity ? node.activate(value, activation) : value;
}

Outputs fused_conv(NodeContext& node) {
  const ValueId convolved = find_lowering("Conv")->lower(node)[0];
  const ValueId sum = plus_optional(node, convolved, node.optional_input(3));
  return {fused_activation(node, sum, node.reals("activation_params"))};
}

Outputs fused_gemm(NodeContext& node) {
  std::vector<float> parameters;
  for (const std::string_view name : {"activation_alpha", "activation_beta"}) {
    if (!node.has(name)) break;
    parameters.push_back(node.real(name, 0));
  }
  return {fused_activation(node, find_lowering("Gemm")->lower(node)[0], parameters)};
}

constexpr Lowering kLowerings[] = {
    {"com.microsoft::BiasAdd", bias_add},
    {"com.microsoft::BiasGelu", biased_gelu<Function::kGelu>},
    {"com.microsoft::BiasSplitGelu", bias_split_gelu},
    {"com.microsoft::EmbedLayerNormalization", embed_layer_normalization},
    {"com.microsoft::FastGelu", biased_gelu<Function::kGeluTanh>},
    {"com.microsoft::FusedConv", fused_conv},
    {"com.microsoft::FusedGemm", fused_gemm},
    {"com.microsoft::FusedMatMul", fused_matmul},
    {"com.microsoft::Gelu", biased_gelu<Function::kGelu>},
    {"com.microsoft::GroupNorm", fused_group_norm},
    {"com.microsoft::QuickGelu", quick_gelu},
    {"com.microsoft::SkipLayerNormalization", skip_layer_normalization<NormKind::kCentred>},
    {"com.microsoft::SkipSimplifiedLayerNormalization", skip_layer_normalization<NormKind::kRms>},
};

}  // namespace

std::span<const Lowering> microsoft_lowerings() { return kLowerings; }

}  // namespace rush::formats::onnx
