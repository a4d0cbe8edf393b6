// Gathers, scatters, masks and searches.

#include "formats/onnx/lowerings.h"
#include "ops/determinant.h"
#include "ops/gather.h"
#include "ops/masks.h"
#include "ops/scatter.h"
#include "ops/searching.h"
#include "ops/top_k.h"
#include "ops/views.h"

namespace rush::formats::onnx {
namespace {

using Combination = ops::Scattering::Reduction;

template <class Op>
Outputs gather_along_axis(NodeContext& node) {
  return {node.add<Op>({node.input(0), node.input(1)}, node.integer("axis", 0))};
}

Outputs gather_nd(NodeContext& node) {
  return {node.add<ops::GatherND>({node.input(0), node.input(1)}, node.integer("batch_dims", 0))};
}

template <class Op, class... Arguments>
Outputs scatter(NodeContext& node, Arguments... arguments) {
  const auto reduction = node.choose<Combination>("reduction", {{"none", Combination::kReplace},
                                                                {"add", Combination::kAdd},
                                                                {"mul", Combination::kMultiply},
                                                                {"max", Combination::kMax},
                                                                {"min", Combination::kMin},
                                                                {"mean", Combination::kMean}});
  const auto operand = [&](size_t index) {
    return reduction == Combination::kReplace ? node.input(index) : node.widen(node.input(index));
  };
  const ValueId result =
      node.add<Op>({operand(0), node.input(1), operand(2)}, arguments..., reduction);
  return {node.cast(result, node.dtype(node.input(0)))};
}

Outputs scatter_elements(NodeContext& node) {
  return scatter<ops::ScatterElements>(node, node.integer("axis", 0));
}

Outputs scatter_nd(NodeContext& node) { return scatter<ops::ScatterND>(node); }

Outputs tensor_scatter(NodeContext& node) {
  return {node.add<ops::CacheUpdate>(
      {node.input(0), node.optional_input(2), node.input(1)}, node.integer("axis", -2),
      node.choose<bool>("mode", {{"linear", false}, {"circular", true}}))};
}

Outputs reverse_sequence(NodeContext& node) {
  const int64_t time = node.integer("time_axis", 0);
  const int64_t batch = node.integer("batch_axis", 1);
  if (std::min(time, batch) != 0 || std::max(time, batch) != 1) {
    fail(ErrorKind::kDamaged, "its time and batch axes are {} and {}, but must be 0 and 1.", time,
         batch);
  }
  return {node.add<ops::ReverseSequence>({node.input(0), node.input(1)}, time)};
}

Outputs trilu(NodeContext& node) {
  return {
      node.add<ops::Triangle>({node.input(0), node.optional_input(1)}, node.flag("upper", true))};
}

Outputs eye_like(NodeContext& node) {
  DType dtype = node.dtype(node.input(0));
  if (node.has("dtype")) {
    dtype = dtype_from_number(node.integer("dtype"));
    if (dtype == DType::kUnknown)
      fail(ErrorKind::kUnsupported, "with dtype {}", node.integer("dtype"));
  }
  const ValueId diagonal = node.index(node.integer("k", 0));
  const ValueId ones = node.expand(node.number(1, dtype), node.shape(node.input(0)));
  const ValueId upper = node.add<ops::Triangle>({ones, diagonal}, /*keep_upper=*/true);
  return {node.add<ops::Triangle>({upper, diagonal}, /*keep_upper=*/false)};
}

Outputs one_hot(NodeContext& node) {
  return {node.add<ops::OneHot>({node.cast(node.input(0), DType::kInt64),
                                 node.cast(node.input(1), DType::kInt64), node.input(2)},
                                node.integer("axis", -1), node.opset() >= 11)};
}

Outputs top_k(NodeContext& node) {
  node.ignore("sorted");  // any order will do where it is off
  const ValueId k = node.opset() < 10 ? node.ints({node.integer("k")}) : node.input(1);
  return node.add(std::make_unique<ops::TopK>(node.integer("axis", -1), node.flag("largest", true)),
                  {node.input(0), k}, 2);
}

ValueId mark_first_maximum(Composer& graph, ValueId x, int64_t axis) {
  const ValueId one_if_any =
      graph.binary(ops::Binary::Kind::kMin, graph.size(x, axis), graph.index(1));
  const ValueId first = graph.add(std::make_unique<ops::TopK>(axis, true), {x, one_if_any}, 2)[1];
  return graph.add<ops::ScatterElements>(
      {graph.expand(graph.number_like(0, x), graph.shape(x)), first,
       graph.expand(graph.number_like(1, x), graph.shape(first))},
      axis);
}

Outputs hardmax(NodeContext& node) {
  const ValueId x = node.input(0);
  if (node.opset() >= 13) return {mark_first_maximum(node, x, node.integer("axis", -1))};
  const ValueId matrix = node.add<ops::Flatten>({x}, node.integer("axis", 1));
  return {node.reshape(mark_first_maximum(node, matrix, 1), node.shape(x))};
}

Outputs non_zero(NodeContext& node) { return {node.add<ops::NonZero>({node.input(0)})}; }

// The first input, flattened unless the node names an axis.
ValueId flat_without_axis(NodeContext& node) {
  return node.has("axis") ? node.input(0) : node.reshape(node.input(0), node.ints({-1}));
}

Outputs compress(NodeContext& node) {
  const ValueId chosen = node.squeeze(node.add<ops::NonZero>({node.input(1)}), {0});
  return {node.gather(flat_without_axis(node), chosen, node.integer("axis", 0))};
}

Outputs unique(NodeContext& node) {
  const ValueId x = flat_without_axis(node);
  const int64_t axis = node.integer("axis", 0);
  const Outputs groups =
      node.add(std::make_unique<ops::Unique>(axis, node.flag("sorted", true)), {x}, 3);
  return {node.gather(x, groups[0], axis), groups[0], groups[1], groups[2]};
}

Outputs determinant(NodeContext& node) { return {node.add<ops::Determinant>({node.input(0)})}; }

constexpr Lowering kIndexingLowerings[] = {
    {"Compress", compress, kAnyType},
    {"Det", determinant},
    {"EyeLike", eye_like, kAnyType},
    {"Gather", gather_along_axis<ops::Gather>, kAnyType},
    {"GatherElements", gather_along_axis<ops::GatherElements>, kAnyType},
    {"GatherND", gather_nd, kAnyType},
    {"Hardmax", hardmax},
    {"NonZero", non_zero},
    {"OneHot", one_hot, kAnyType},
    {"ReverseSequence", reverse_sequence, kAnyType},
    {"Scatter", scatter_elements, kAnyType},
    {"ScatterElements", scatter_elements, kAnyType},
    {"ScatterND", scatter_nd, kAnyType},
    {"TensorScatter", tensor_scatter, kAnyType},
    {"TopK", top_k},
    {"Trilu", trilu, kAnyType},
    {"Unique", unique},
    {"com.microsoft::Trilu", trilu, kAnyType},
};

}  // namespace

std::span<const Lowering> indexing_lowerings() { return kIndexingLowerings; }

}  // namespace rush::formats::onnx
