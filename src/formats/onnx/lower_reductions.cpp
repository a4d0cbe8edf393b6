// Totals and extremes along axes.

#include <limits>

#include "formats/onnx/lowerings.h"
#include "ops/cumulate.h"

namespace rush::formats::onnx {
namespace {

using kernels::Function;
using ops::Binary;
using ops::Cumulate;
using ops::Reduce;
using ops::Unary;

// The axes that a node reduces.
class Reduction {
 public:
  explicit Reduction(NodeContext& node, int64_t axes_input_since = 18)
      : node_(node),
        axes_(node.list("axes", axes_input_since, 1)),
        default_axes_(node.flag("noop_with_empty_axes") ? Reduce::Default::kNone
                                                        : Reduce::Default::kAll),
        keep_dims_(node.flag("keepdims", true)) {}

  ValueId of(ValueId value, Reduce::Kind kind) const {
    return node_.add<Reduce>({value, axes_}, kind, default_axes_, keep_dims_);
  }
  ValueId keeping_dims(ValueId value, Reduce::Kind kind) const {
    return node_.add<Reduce>({value, axes_}, kind, default_axes_, true);
  }

 private:
  NodeContext& node_;
  ValueId axes_;
  Reduce::Default default_axes_;
  bool keep_dims_;
};

template <Reduce::Kind K>
Outputs reduce(NodeContext& node) {
  return {Reduction(node, K == Reduce::Kind::kSum ? 13 : 18).of(node.input(0), K)};
}

ValueId sum_of_sizes(NodeContext& node, ValueId value) {
  return Reduction(node).of(node.unary(Unary::Kind::kAbs, value), Reduce::Kind::kSum);
}

ValueId sum_of_squares(NodeContext& node, ValueId value) {
  return Reduction(node).of(node.times(value, value), Reduce::Kind::kSum);
}

ValueId length(NodeContext& node, ValueId value) {
  return node.activate(sum_of_squares(node, value), {Function::kSqrt});
}

ValueId log_sum(NodeContext& node, ValueId value) {
  return node.unary(Unary::Kind::kLog, Reduction(node).of(value, Reduce::Kind::kSum));
}

// The largest element is taken out first, so that nothing overflows. It is kept finite, since
// infinity minus infinity would be NaN.
ValueId log_sum_exp(NodeContext& node, ValueId value) {
  const Reduction reduction(node);
  const double finite = node.dtype(value) == DType::kFloat32 ? std::numeric_limits<float>::max()
                                                             : std::numeric_limits<double>::max();
  ValueId peak = reduction.keeping_dims(value, Reduce::Kind::kMax);
  peak = node.binary(Binary::Kind::kMax, peak, node.number_like(-finite, value));
  peak = node.binary(Binary::Kind::kMin, peak, node.number_like(finite, value));
  const ValueId sum =
      reduction.of(node.activate(node.minus(value, peak), {Function::kExp}), Reduce::Kind::kSum);
  return node.plus(node.unary(Unary::Kind::kLog, sum), node.reshape(peak, node.shape(sum)));
}

using Formula = ValueId (*)(NodeContext& node, ValueId value);

template <Formula F>
Outputs in_own_type(NodeContext& node) {
  return {F(node, node.input(0))};
}

// Integers go through float64, and the result is truncated.
template <Formula F>
Outputs in_reals(NodeContext& node) {
  const ValueId input = node.input(0);
  const DType dtype = node.dtype(input);
  return {
      node.cast(F(node, is_floating(dtype) ? input : node.cast(input, DType::kFloat64)), dtype)};
}

template <bool Largest>
Outputs arg_extreme(NodeContext& node) {
  auto op = std::make_unique<ops::ArgExtreme>();
  op->largest = Largest;
  op->axis = node.integer("axis", 0);
  op->keep_dims = node.flag("keepdims", true);
  op->last_of_equals = node.flag("select_last_index");
  return node.add(std::move(op), {node.input(0)}, 1);
}

template <Cumulate::Kind K>
Outputs cumulate(NodeContext& node) {
  return {node.add<Cumulate>({node.input(0), node.input(1)}, K,
                             Cumulate::Order{node.flag("exclusive"), node.flag("reverse")})};
}

Outputs log_cum_sum_exp(NodeContext& node) {
  return {node.add<Cumulate>({node.input(0), node.index(node.integer("axis", 0))},
                             Cumulate::Kind::kLogSumExp, Cumulate::Order{})};
}

constexpr Lowering kReductionLowerings[] = {
    {"ArgMax", arg_extreme<true>},
    {"ArgMin", arg_extreme<false>},
    {"CumProd", cumulate<Cumulate::Kind::kProduct>},
    {"CumSum", cumulate<Cumulate::Kind::kSum>},
    {"LogCumSumExp", log_cum_sum_exp},
    {"ReduceL1", in_own_type<sum_of_sizes>},
    {"ReduceL2", in_reals<length>},
    {"ReduceLogSum", in_reals<log_sum>},
    {"ReduceLogSumExp", in_reals<log_sum_exp>},
    {"ReduceMax", reduce<Reduce::Kind::kMax>},
    {"ReduceMean", reduce<Reduce::Kind::kMean>},
    {"ReduceMin", reduce<Reduce::Kind::kMin>},
    {"ReduceProd", reduce<Reduce::Kind::kProduct>},
    {"ReduceSum", reduce<Reduce::Kind::kSum>},
    {"ReduceSumSquare", in_own_type<sum_of_squares>},
};

}  // namespace

std::span<const Lowering> reduction_lowerings() { return kReductionLowerings; }

}  // namespace rush::formats::onnx
