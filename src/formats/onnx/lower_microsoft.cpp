// ONNX Runtime's fused operators, taken apart. The passes fuse them again in our own way.

#include <array>
#include <string>

#include "formats/composed/norms.h"
#include "formats/onnx/lowerings.h"
#include "formats/quantized.h"
#include "ops/rearrange.h"

namespace rush::formats::onnx {
namespace {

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

// In the quantised form, the scales of inputs 2 to 6 follow the mask, and then their zero points.
template <bool IsQuantized>
Outputs embed_layer_normalization(NodeContext& node) {
  node.ignore("mask_index_type");
  const auto real = [&](size_t index, ValueId stored) {
    if (!IsQuantized) return stored;
    return dequantize(node, Quantized{stored, node.input(index + 6), node.input(index + 11)});
  };
  const auto rows = [&](size_t table, ValueId ids) {
    return real(table, node.gather(node.input(table), ids, 0));
  };
  const ValueId words = node.input(0);
  ValueId positions = IsQuantized ? kAbsent : node.optional_input(8);
  if (positions == kAbsent) positions = node.range(node.size(words, 1));
  const ValueId embedded = rows(2, words);
  ValueId sum = node.plus(embedded, rows(3, positions));
  if (node.optional_input(1) != kAbsent || node.optional_input(4) != kAbsent) {
    sum = node.plus(sum, rows(4, node.input(1)));
  }
  const ValueId mask = node.optional_input(7);
  const ValueId lengths = mask != kAbsent
                              ? node.reduce(ops::Reduce::Kind::kSum, mask, {1}, /*keep_dims=*/false)
                              : node.expand(node.number(0, DType::kInt32), node.size(words, 0));
  const Affine affine{real(5, node.input(5)), real(6, node.input(6))};
  return {layer_norm(node, sum, affine, -1, node.real("epsilon", kBertEpsilon)), lengths, sum};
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

// alpha * f(beta * x).
template <class Inner>
Outputs scaled_on_both_sides(NodeContext& node, const Inner& function) {
  const ValueId input = node.input(0);
  const ValueId result = function(node.times(input, node.number_like(node.real("beta", 1), input)));
  return {node.times(result, node.number_like(node.real("alpha", 1), input))};
}

Outputs scaled_tanh(NodeContext& node) {
  return scaled_on_both_sides(node, [&](ValueId x) { return node.activate(x, {Function::kTanh}); });
}

Outputs parametric_softplus(NodeContext& node) {
  return scaled_on_both_sides(
      node, [&](ValueId x) { return node.unary(ops::Unary::Kind::kSoftplus, x); });
}

// Makes a node of the activation again. Its parameters come as one list (FusedConv), or each under
// its own name with a prefix (FusedGemm).
ValueId fused_activation(NodeContext& node, ValueId value) {
  const std::string_view op_type = node.text("activation", "");
  if (op_type.empty()) return value;
  using ParameterNames = std::array<std::string_view, 2>;
  const auto names =
      node.choose<ParameterNames>("activation", {{"Clip", {"min", "max"}},
                                                 {"Elu", {"alpha"}},
                                                 {"HardSigmoid", {"alpha", "beta"}},
                                                 {"HardSwish", {}},
                                                 {"LeakyRelu", {"alpha"}},
                                                 {"ParametricSoftplus", {"alpha", "beta"}},
                                                 {"Relu", {}},
                                                 {"ScaledTanh", {"alpha", "beta"}},
                                                 {"Selu", {"alpha", "gamma"}},
                                                 {"Sigmoid", {}},
                                                 {"Softplus", {}},
                                                 {"Softsign", {}},
                                                 {"Tanh", {}},
                                                 {"ThresholdedRelu", {"alpha"}}});
  const std::vector<float> listed = node.reals("activation_params");
  NodeProto proto;
  proto.opset = 10;  // the last in which Clip's bounds are attributes
  for (size_t i = 0; i < names.size() && !names[i].empty(); ++i) {
    const std::string prefixed = fmt::format("activation_{}", names[i]);
    if (i >= listed.size() && !node.has(prefixed)) continue;
    AttributeProto& attribute = proto.attributes.emplace_back();
    attribute.name = names[i];
    attribute.real = i < listed.size() ? listed[i] : node.real(prefixed, 0);
  }
  NodeContext activation(node.importer(), proto, {value}, node.origin(), node.block());
  return find_lowering(op_type)->lower(activation)[0];
}

Outputs fused_conv(NodeContext& node) {
  const ValueId convolved = find_lowering("Conv")->lower(node)[0];
  return {fused_activation(node, plus_optional(node, convolved, node.optional_input(3)))};
}

Outputs fused_gemm(NodeContext& node) {
  return {fused_activation(node, find_lowering("Gemm")->lower(node)[0])};
}

constexpr Lowering kMicrosoftLowerings[] = {
    // ONNX has dropped these two, and ONNX Runtime keeps them in the default domain.
    {"ParametricSoftplus", parametric_softplus},
    {"ScaledTanh", scaled_tanh},
    {"com.microsoft::BiasAdd", bias_add},
    {"com.microsoft::BiasGelu", biased_gelu<Function::kGelu>},
    {"com.microsoft::BiasSplitGelu", bias_split_gelu},
    {"com.microsoft::EmbedLayerNormalization", embed_layer_normalization<false>},
    {"com.microsoft::FastGelu", biased_gelu<Function::kGeluTanh>},
    {"com.microsoft::FusedConv", fused_conv},
    {"com.microsoft::FusedGemm", fused_gemm},
    {"com.microsoft::FusedMatMul", fused_matmul},
    {"com.microsoft::Gelu", biased_gelu<Function::kGelu>},
    {"com.microsoft::GroupNorm", fused_group_norm},
    {"com.microsoft::QEmbedLayerNormalization", embed_layer_normalization<true>},
    {"com.microsoft::QuickGelu", quick_gelu},
    {"com.microsoft::SkipLayerNormalization", skip_layer_normalization<NormKind::kCentred>},
    {"com.microsoft::SkipSimplifiedLayerNormalization", skip_layer_normalization<NormKind::kRms>},
};

}  // namespace

std::span<const Lowering> microsoft_lowerings() { return kMicrosoftLowerings; }

}  // namespace rush::formats::onnx
