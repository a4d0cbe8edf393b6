// Arithmetic, elementary functions, comparisons and logic.

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/onnx/lowerings.h"
#include "ops/align.h"
#include "ops/strings.h"

namespace rush::formats::onnx {
namespace {

using kernels::Function;
using ops::Binary;
using ops::Unary;
using Kind = Binary::Kind;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <Function F>
Outputs function(NodeContext& node) {
  return {node.activate(node.input(0), {F})};
}

template <Unary::Kind K>
Outputs unary(NodeContext& node) {
  return {node.unary(K, node.input(0))};
}

// Opset 9 allows integers.
Outputs erf(NodeContext& node) {
  const ValueId input = node.input(0);
  const ValueId real = is_floating(node.dtype(input)) ? input : node.cast(input, DType::kFloat64);
  return {node.cast(node.activate(real, {Function::kErf}), node.dtype(input))};
}

// Until opset 7, it may say at which axis of the first it begins.
ValueId second_operand(NodeContext& node) {
  if (node.opset() >= 7) return node.input(1);
  const bool has_axis = node.has("axis");
  const int64_t axis = node.integer("axis", 0);
  if (!node.flag("broadcast") || !has_axis) return node.input(1);
  return node.add<ops::Align>({node.input(1), node.input(0)}, axis, ops::Align::Scope::kAnyRank);
}

template <Kind K>
Outputs binary(NodeContext& node) {
  return {node.binary(K, node.input(0), second_operand(node))};
}

Outputs equal(NodeContext& node) {
  if (node.dtype(node.input(0)) != DType::kString) return binary<Kind::kEqual>(node);
  return {node.add<ops::StringEqual>({node.input(0), node.input(1)})};
}

template <Kind K>
Outputs swapped(NodeContext& node) {
  return {node.binary(K, second_operand(node), node.input(0))};
}

template <Kind K>
Outputs variadic(NodeContext& node) {
  const std::vector<ValueId> inputs = node.all_inputs();
  ValueId result = inputs[0];
  for (size_t i = 1; i < inputs.size(); ++i) result = node.binary(K, result, inputs[i]);
  return {result};
}

Outputs mean(NodeContext& node) {
  const ValueId sum = variadic<Kind::kAdd>(node)[0];
  return {node.over(sum, node.number_like(static_cast<double>(node.input_count()), sum))};
}

Outputs clip(NodeContext& node) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  ValueId value = node.input(0);
  const auto apply = [&](std::string_view attribute, size_t index, Kind kind, float fallback) {
    ValueId bound = node.optional_input(index);
    if (node.opset() < 11 && (node.opset() >= 6 || node.has(attribute))) {
      bound = node.number_like(node.real(attribute, fallback), value);
    }
    if (bound != kAbsent) value = node.binary(kind, value, bound);
  };
  apply("min", 1, Kind::kMax, -kLargest);
  apply("max", 2, Kind::kMin, kLargest);
  return {value};
}

bool holds_only_small_whole_numbers(const Tensor* tensor) {
  constexpr double kExactInFloat32 = 1 << 24;
  return tensor != nullptr && tensor->dtype != DType::kString &&
         std::ranges::all_of(tensor->to_doubles(), [](double value) {
           return value == std::trunc(value) && std::abs(value) <= kExactInFloat32;
         });
}

// The exponent may have another type, and must lose nothing on its way to the base's.
Outputs power(NodeContext& node) {
  const ValueId exponent = second_operand(node);
  const DType base = node.dtype(node.input(0));
  DType working = base;
  if (node.dtype(exponent) != base &&
      !holds_only_small_whole_numbers(node.graph().constant(exponent))) {
    const bool real = is_floating(base) || is_floating(node.dtype(exponent));
    working = real ? DType::kFloat64 : DType::kInt64;
  }
  const ValueId result =
      node.binary(Kind::kPower, node.cast(node.input(0), working), node.cast(exponent, working));
  return {node.cast(result, base)};
}

Outputs mod(NodeContext& node) {
  return node.flag("fmod") ? binary<Kind::kRemainder>(node) : binary<Kind::kModulo>(node);
}

Outputs bit_shift(NodeContext& node) {
  const std::string_view direction = node.text("direction", "");
  if (direction != "LEFT" && direction != "RIGHT") {
    fail(ErrorKind::kDamaged, "its direction is {}, but must be LEFT or RIGHT.", quote(direction));
  }
  return direction == "LEFT" ? binary<Kind::kShiftLeft>(node) : binary<Kind::kShiftRight>(node);
}

Outputs bitwise_not(NodeContext& node) {
  const ValueId ones = node.cast(node.index(-1), node.dtype(node.input(0)));
  return {node.binary(Kind::kBitXor, node.input(0), ones)};
}

ValueId negation(NodeContext& node, ValueId value) {
  return node.binary(Kind::kXor, value, node.number(1, DType::kBool));
}

Outputs logical_not(NodeContext& node) { return {negation(node, node.input(0))}; }

// The input in a type that can be compared.
ValueId comparable_input(NodeContext& node) {
  const ValueId input = node.input(0);
  return is_narrow(node.dtype(input)) ? node.cast(input, DType::kFloat32) : input;
}

Outputs is_nan(NodeContext& node) {
  const ValueId input = comparable_input(node);
  return {negation(node, node.equal(input, input))};
}

Outputs is_inf(NodeContext& node) {
  const ValueId input = comparable_input(node);
  const bool negative = node.flag("detect_negative", true);
  const bool positive = node.flag("detect_positive", true);
  if (!negative && !positive) return {node.less(input, input)};
  const ValueId tested = negative && positive ? node.unary(Unary::Kind::kAbs, input) : input;
  return {node.equal(tested, node.number_like(positive ? kInfinity : -kInfinity, input))};
}

Outputs where(NodeContext& node) {
  return {node.where(node.input(0), node.input(1), node.input(2))};
}

constexpr Lowering kElementwiseLowerings[] = {
    {"Abs", unary<Unary::Kind::kAbs>},
    {"Acos", unary<Unary::Kind::kAcos>},
    {"Acosh", unary<Unary::Kind::kAcosh>},
    {"Add", binary<Kind::kAdd>},
    {"And", binary<Kind::kAnd>},
    {"Asin", unary<Unary::Kind::kAsin>},
    {"Asinh", unary<Unary::Kind::kAsinh>},
    {"Atan", unary<Unary::Kind::kAtan>},
    {"Atanh", unary<Unary::Kind::kAtanh>},
    {"BitShift", bit_shift},
    {"BitwiseAnd", binary<Kind::kBitAnd>},
    {"BitwiseNot", bitwise_not},
    {"BitwiseOr", binary<Kind::kBitOr>},
    {"BitwiseXor", binary<Kind::kBitXor>},
    {"Ceil", unary<Unary::Kind::kCeil>},
    {"Clip", clip},
    {"Cos", unary<Unary::Kind::kCos>},
    {"Cosh", unary<Unary::Kind::kCosh>},
    {"Div", binary<Kind::kDivide>},
    {"Equal", equal},
    {"Erf", erf},
    {"Exp", function<Function::kExp>},
    {"Expm1", unary<Unary::Kind::kExpm1>},
    {"Floor", unary<Unary::Kind::kFloor>},
    {"Greater", swapped<Kind::kLess>},
    {"GreaterOrEqual", swapped<Kind::kLessOrEqual>},
    {"IsInf", is_inf},
    {"IsNaN", is_nan},
    {"Less", binary<Kind::kLess>},
    {"LessOrEqual", binary<Kind::kLessOrEqual>},
    {"Log", unary<Unary::Kind::kLog>},
    {"Log1p", unary<Unary::Kind::kLog1p>},
    {"Max", variadic<Kind::kMax>},
    {"Mean", mean},
    {"Min", variadic<Kind::kMin>},
    {"Mod", mod},
    {"Mul", binary<Kind::kMultiply>},
    {"Neg", unary<Unary::Kind::kNegate>},
    {"Not", logical_not},
    {"Or", binary<Kind::kOr>},
    {"Pow", power},
    {"Reciprocal", unary<Unary::Kind::kReciprocal>},
    {"Round", unary<Unary::Kind::kRound>},
    {"Sign", unary<Unary::Kind::kSign>},
    {"Sin", unary<Unary::Kind::kSin>},
    {"Sinh", unary<Unary::Kind::kSinh>},
    {"Sqrt", function<Function::kSqrt>},
    {"Sub", binary<Kind::kSubtract>},
    {"Sum", variadic<Kind::kAdd>},
    {"Tan", unary<Unary::Kind::kTan>},
    {"Tanh", function<Function::kTanh>},
    {"Where", where, kAnyType},
    {"Xor", binary<Kind::kXor>},
};

}  // namespace

std::span<const Lowering> elementwise_lowerings() { return kElementwiseLowerings; }

}  // namespace rush::formats::onnx
