// Norms and softmax.

#include "formats/composed/norms.h"
#include "formats/onnx/lowerings.h"
#include "formats/onnx/tensor_reader.h"
#include "ops/views.h"

namespace rush::formats::onnx {
namespace {

using NormKind = ops::LayerNorm::Kind;
using ops::Reduce;

float epsilon_of(NodeContext& node) { return node.real("epsilon", 1e-5F); }

// Without "spatial", each element of an image is a channel of its own. Before opset 7 it still
// took its channel's parameters.
ValueId per_element(NodeContext& node, ValueId parameter, ValueId input) {
  const ValueId rows = node.reshape(parameter, node.concat({node.size(input, 1), node.ints({-1})}));
  const ValueId places = node.reduce(Reduce::Kind::kProduct, node.shape(input, 2), {}, true);
  return node.reshape(node.expand(rows, places), node.ints({-1}));
}

Outputs batch_normalization(NodeContext& node) {
  node.ignore("consumed_inputs");
  const double momentum = node.real("momentum", 0.9F);
  const bool spatial = node.flag("spatial", true);
  const bool training = node.opset() < 7    ? !node.flag("is_test")
                        : node.opset() < 14 ? node.wants_output(1)
                                            : node.flag("training_mode");
  const ValueId original = node.input(0);
  const ValueId wide = node.widen(original);
  const ValueId input = spatial ? wide : node.add<ops::Flatten>({wide}, 1);
  const auto parameter = [&](size_t index) {
    const ValueId value = node.cast(node.input(index), node.dtype(input));
    return spatial ? value : per_element(node, value, original);
  };
  const Moments stored{.mean = parameter(3), .variance = parameter(4)};
  const Moments used = training ? batch_moments(node, input) : stored;
  ValueId result = batch_norm(node, input, {parameter(1), parameter(2)}, used.mean, used.variance,
                              epsilon_of(node));
  if (!spatial) result = node.reshape(result, node.shape(original));
  result = node.cast(result, node.dtype(original));
  if (!training) return {result};

  const auto blend = [&](ValueId old, ValueId measured) {
    return node.plus(node.times(old, node.number_like(momentum, old)),
                     node.times(measured, node.number_like(1 - momentum, old)));
  };
  const auto as_stored = [&](ValueId value) {
    return node.cast(node.reshape(value, node.shape(node.input(3))), node.dtype(node.input(3)));
  };
  return {result, as_stored(blend(stored.mean, used.mean)),
          as_stored(blend(stored.variance, used.variance)), as_stored(used.mean),
          as_stored(used.variance)};
}

Outputs instance_normalization(NodeContext& node) {
  node.ignore("consumed_inputs");
  return {group_norm(node, node.input(0), {node.input(1), node.input(2)},
                     ops::ChannelNorm::kGroupPerChannel, epsilon_of(node))};
}

Outputs group_normalization(NodeContext& node) {
  node.ignore("stash_type");
  const int64_t groups = node.count("num_groups");
  const ValueId input = node.input(0);
  // Before opset 21 the scale and the shift went with the groups.
  const auto parameter = [&](size_t index) {
    if (node.opset() >= 21) return node.input(index);
    const ValueId column = node.reshape(node.input(index), node.ints({groups, 1}));
    const ValueId width = node.over(node.size(input, 1), node.index(groups));
    return node.reshape(node.expand(column, width), node.ints({-1}));
  };
  return {group_norm(node, input, {parameter(1), parameter(2)}, groups, epsilon_of(node))};
}

// The statistics have the stash type. The sums are never less precise than the input or float32.
template <NormKind Kind>
Outputs layer_normalization(NodeContext& node) {
  constexpr bool kCentred = Kind == NormKind::kCentred;
  const DType stash = dtype_from_onnx(node.integer("stash_type", 1));
  const int64_t axis = node.integer("axis", -1);
  const float epsilon = epsilon_of(node);
  const DType result = node.dtype(node.input(kCentred ? 0 : 1));
  const bool doubles = stash == DType::kFloat64 || result == DType::kFloat64;
  const ValueId input =
      doubles ? node.cast(node.input(0), DType::kFloat64) : node.widen(node.input(0));
  const ValueId shift = kCentred ? node.optional_input(2) : kAbsent;
  const Affine affine{node.cast(node.input(1), node.dtype(input)),
                      shift != kAbsent ? node.cast(shift, node.dtype(input)) : kAbsent};
  Outputs outputs{node.cast(layer_norm(node, input, affine, axis, epsilon, Kind), result)};
  if (node.output_count() == 1) return outputs;

  const Moments measured = moments(node, input, axes_from(node, input, axis), Kind);
  const ValueId spread = deviation(node, measured.variance, epsilon);
  if (kCentred) outputs.push_back(node.cast(measured.mean, stash));
  outputs.push_back(node.cast(node.unary(ops::Unary::Kind::kReciprocal, spread), stash));
  return outputs;
}

Outputs lp_normalization(NodeContext& node) {
  const int64_t order = node.integer("p", 2);
  if (order != 1 && order != 2)
    fail(ErrorKind::kDamaged, "its p is {}, but must be 1 or 2.", order);
  const Dims axes{node.integer("axis", -1)};
  const ValueId input = node.input(0);
  const auto absolute = [&](ValueId value) { return node.unary(ops::Unary::Kind::kAbs, value); };
  const auto unless_zero = [&](ValueId divisor) {
    return node.where(node.equal(divisor, node.number_like(0, input)), node.number_like(1, input),
                      divisor);
  };
  // Dividing by the largest first keeps the squares in range.
  const ValueId largest = node.reduce(Reduce::Kind::kMax, absolute(input), axes, true);
  const ValueId scaled = node.over(input, unless_zero(largest));
  const ValueId powers = order == 1 ? absolute(scaled) : node.times(scaled, scaled);
  const ValueId total = node.reduce(Reduce::Kind::kSum, powers, axes, true);
  const ValueId norm = order == 1 ? total : node.activate(total, {kernels::Function::kSqrt});
  return {node.over(scaled, unless_zero(norm))};
}

Outputs mean_variance_normalization(NodeContext& node) {
  const Dims axes = node.has("axes") ? node.integers("axes") : Dims{0, 2, 3};
  const Moments measured = moments(node, node.input(0), node.ints(axes));
  const ValueId spread = node.activate(measured.variance, {kernels::Function::kSqrt});
  const ValueId epsilon = node.number_like(node.real("epsilon", 1e-9F), spread);
  return {node.over(measured.centred, node.plus(spread, epsilon))};
}

template <bool Logarithm>
Outputs lower_softmax(NodeContext& node) {
  using Extent = ops::Softmax::Extent;
  const bool flattens = node.opset() < 13;
  return {softmax(node, node.input(0), node.integer("axis", flattens ? 1 : -1), Logarithm,
                  flattens ? Extent::kFromAxisOn : Extent::kOneAxis)};
}

constexpr Lowering kNormLowerings[] = {
    {"BatchNormalization", batch_normalization, kAnyType},
    {"GroupNormalization", group_normalization},
    {"InstanceNormalization", instance_normalization},
    {"LayerNormalization", layer_normalization<NormKind::kCentred>, kAnyType},
    {"LogSoftmax", lower_softmax<true>},
    {"LpNormalization", lp_normalization},
    {"MeanVarianceNormalization", mean_variance_normalization},
    {"RMSNormalization", layer_normalization<NormKind::kRms>, kAnyType},
    // ONNX Runtime's own name for the same, which it keeps in the default domain.
    {"SimplifiedLayerNormalization", layer_normalization<NormKind::kRms>, kAnyType},
    {"Softmax", lower_softmax<false>},
};

}  // namespace

std::span<const Lowering> norm_lowerings() { return kNormLowerings; }

}  // namespace rush::formats::onnx
