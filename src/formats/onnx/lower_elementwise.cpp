#include <limits>

#include "formats/onnx/lowerings.h"
#include "formats/onnx/tensor_reader.h"
#include "ops/elementwise.h"

namespace rush::formats::onnx {
namespace {

using kernels::Activation;
using kernels::Function;
using ops::Binary;
using ops::Unary;
using BinaryKind = Binary::Kind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

ValueId negation(NodeContext& node, ValueId value) {
  return node.add<Binary>({value, node.cast(node.constant(Tensor::scalar(1)), DType::kBool)},
                          BinaryKind::kXor);
}

template <Function F>
Outputs function(NodeContext& node) {
  return {node.activate(node.input(0), {F})};
}

template <Unary::Kind K>
Outputs unary(NodeContext& node) {
  return {node.add<Unary>({node.input(0)}, K)};
}

template <BinaryKind K>
Outputs binary(NodeContext& node) {
  return {node.add<Binary>({node.input(0), node.input(1)}, K)};
}

template <BinaryKind K>
Outputs swapped(NodeContext& node) {
  return {node.add<Binary>({node.input(1), node.input(0)}, K)};
}

template <BinaryKind K>
Outputs variadic(NodeContext& node) {
  const std::vector<ValueId> inputs = node.all_inputs();
  ValueId result = inputs[0];
  for (size_t i = 1; i < inputs.size(); ++i) result = node.add<Binary>({result, inputs[i]}, K);
  return {result};
}

Outputs mean(NodeContext& node) {
  const ValueId sum = variadic<BinaryKind::kAdd>(node)[0];
  const auto count = static_cast<float>(node.all_inputs().size());
  return {node.add<Binary>({sum, node.number_like(count, sum)}, BinaryKind::kDivide)};
}

Outputs relu(NodeContext& node) {
  const ValueId input = node.input(0);
  if (node.dtype(input) == DType::kFloat32)
    return {node.activate(input, {Function::kClamp, 0, kInfinity})};
  return {node.add<Binary>({input, node.number_like(0, input)}, BinaryKind::kMax)};
}

Outputs clip(NodeContext& node) {
  ValueId value = node.input(0);
  const auto apply = [&](std::string_view attribute, size_t index, BinaryKind kind) {
    ValueId bound = node.optional_input(index);
    if (node.opset() < 11 && node.has(attribute))
      bound = node.number_like(node.real(attribute, 0), value);
    if (bound != kAbsent) value = node.add<Binary>({value, bound}, kind);
  };
  apply("min", 1, BinaryKind::kMax);
  apply("max", 2, BinaryKind::kMin);
  return {value};
}

Outputs leaky_relu(NodeContext& node) {
  return {node.activate(node.input(0), {Function::kLeakyRelu, node.real("alpha", 0.01F)})};
}

Outputs prelu(NodeContext& node) {
  // Until then the slopes went with the second axis, and not by broadcasting.
  if (node.opset() < 7) fail(ErrorKind::kUnsupported, "before opset 7");
  return binary<BinaryKind::kPrelu>(node);
}

Outputs hard_sigmoid(NodeContext& node) {
  return {node.activate(
      node.input(0), {Function::kHardSigmoid, node.real("alpha", 0.2F), node.real("beta", 0.5F)})};
}

Outputs hard_swish(NodeContext& node) {
  return {node.activate(node.input(0), {Function::kHardSwish, 1.F / 6, 0.5F})};
}

Outputs gelu(NodeContext& node) {
  const auto form = node.choose<Function>(
      "approximate", {{"none", Function::kGelu}, {"tanh", Function::kGeluTanh}});
  return {node.activate(node.input(0), {form})};
}

Outputs elu(NodeContext& node) {
  return {node.add<Unary>({node.input(0)}, Unary::Kind::kElu, node.real("alpha", 1))};
}

Outputs selu(NodeContext& node) {
  const ValueId value =
      node.add<Unary>({node.input(0)}, Unary::Kind::kElu, node.real("alpha", 1.67326319F));
  return {node.add<Binary>({value, node.number_like(node.real("gamma", 1.05070102F), value)},
                           BinaryKind::kMultiply)};
}

Outputs mish(NodeContext& node) {
  const ValueId gate = node.activate(unary<Unary::Kind::kSoftplus>(node)[0], {Function::kTanh});
  return {node.add<Binary>({node.input(0), gate}, BinaryKind::kMultiply)};
}

// The exponent may have another type. Mixed with a float, the power is taken in float64.
Outputs power(NodeContext& node) {
  const DType base = node.dtype(node.input(0));
  const DType working =
      !is_floating(base) && is_floating(node.dtype(node.input(1))) ? DType::kFloat64 : base;
  const ValueId result = node.add<Binary>(
      {node.cast(node.input(0), working), node.cast(node.input(1), working)}, BinaryKind::kPower);
  return {node.cast(result, base)};
}

Outputs mod(NodeContext& node) {
  return node.flag("fmod") ? binary<BinaryKind::kRemainder>(node)
                           : binary<BinaryKind::kModulo>(node);
}

Outputs logical_not(NodeContext& node) { return {negation(node, node.input(0))}; }

Outputs is_nan(NodeContext& node) {
  return {negation(node, node.add<Binary>({node.input(0), node.input(0)}, BinaryKind::kEqual))};
}

Outputs where(NodeContext& node) {
  return {node.add<ops::Where>({node.input(0), node.input(1), node.input(2)})};
}

// Both attributes concern float8 alone.
void ignore_float8_options(NodeContext& node) {
  node.ignore("saturate");
  node.ignore("round_mode");
}

Outputs cast_to(NodeContext& node) {
  ignore_float8_options(node);
  return {node.cast(node.input(0), dtype_from_onnx(node.integer("to")))};
}

Outputs cast_like(NodeContext& node) {
  ignore_float8_options(node);
  return {node.cast(node.input(0), node.dtype(node.input(1)))};
}

constexpr Lowering kLowerings[] = {
    {"Abs", unary<Unary::Kind::kAbs>},
    {"Add", binary<BinaryKind::kAdd>},
    {"And", binary<BinaryKind::kAnd>},
    {"Cast", cast_to, kAnyType},
    {"CastLike", cast_like, kAnyType},
    {"Ceil", unary<Unary::Kind::kCeil>},
    {"Clip", clip},
    {"Cos", unary<Unary::Kind::kCos>},
    {"Div", binary<BinaryKind::kDivide>},
    {"Elu", elu},
    {"Equal", binary<BinaryKind::kEqual>},
    {"Erf", function<Function::kErf>},
    {"Exp", function<Function::kExp>},
    {"Floor", unary<Unary::Kind::kFloor>},
    {"Gelu", gelu},
    {"Greater", swapped<BinaryKind::kLess>},
    {"GreaterOrEqual", swapped<BinaryKind::kLessOrEqual>},
    {"HardSigmoid", hard_sigmoid},
    {"HardSwish", hard_swish},
    {"IsNaN", is_nan},
    {"LeakyRelu", leaky_relu},
    {"Less", binary<BinaryKind::kLess>},
    {"LessOrEqual", binary<BinaryKind::kLessOrEqual>},
    {"Log", unary<Unary::Kind::kLog>},
    {"Max", variadic<BinaryKind::kMax>},
    {"Mean", mean},
    {"Min", variadic<BinaryKind::kMin>},
    {"Mish", mish},
    {"Mod", mod},
    {"Mul", binary<BinaryKind::kMultiply>},
    {"Neg", unary<Unary::Kind::kNegate>},
    {"Not", logical_not},
    {"Or", binary<BinaryKind::kOr>},
    {"PRelu", prelu},
    {"Pow", power},
    {"Reciprocal", unary<Unary::Kind::kReciprocal>},
    {"Relu", relu},
    {"Round", unary<Unary::Kind::kRound>},
    {"Selu", selu},
    {"Sigmoid", function<Function::kSigmoid>},
    {"Sign", unary<Unary::Kind::kSign>},
    {"Sin", unary<Unary::Kind::kSin>},
    {"Softplus", unary<Unary::Kind::kSoftplus>},
    {"Sqrt", function<Function::kSqrt>},
    {"Sub", binary<BinaryKind::kSubtract>},
    {"Sum", variadic<BinaryKind::kAdd>},
    {"Tanh", function<Function::kTanh>},
    {"Where", where, kAnyType},
    {"Xor", binary<BinaryKind::kXor>},
};

}  // namespace

std::span<const Lowering> elementwise_lowerings() { return kLowerings; }

}  // namespace rush::formats::onnx
