// Shapes, views and data movement.

#include <limits>

#include "formats/onnx/lowerings.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/reduce.h"
#include "ops/scatter.h"
#include "ops/sizes.h"
#include "ops/views.h"

namespace rush::formats::onnx {
namespace {

using kernels::Border;
using ops::PixelShuffle;

ValueId required_list(NodeContext& node, std::string_view attribute, int64_t input_since,
                      size_t index) {
  const ValueId value = node.list(attribute, input_since, index);
  if (value == kAbsent) fail(ErrorKind::kDamaged, "its \"{}\" is missing.", attribute);
  return value;
}

Outputs constant_of_shape(NodeContext& node) {
  Tensor value = node.has("value") ? node.tensor("value") : Tensor::scalar(0);
  if (value.count() != 1)
    fail(ErrorKind::kDamaged, "its value has shape {}.", to_string(value.shape));
  value.shape = value.strides = {};
  return {node.add<ops::Expand>({node.constant(std::move(value)), node.input(0)})};
}

Outputs shape(NodeContext& node) {
  return {node.add<ops::ShapeOf>({node.input(0)}, node.integer("start", 0),
                                 node.integer("end", std::numeric_limits<int64_t>::max()))};
}

Outputs size(NodeContext& node) {
  return {node.add<ops::Reduce>({node.add<ops::ShapeOf>({node.input(0)})},
                                ops::Reduce::Kind::kProduct, ops::Reduce::Default::kAll, false)};
}

Outputs range(NodeContext& node) {
  node.ignore("stash_type");
  return {node.add<ops::Range>({node.input(0), node.input(1), node.input(2)})};
}

Outputs reshape(NodeContext& node) {
  node.ignore("consumed_inputs");
  return {node.add<ops::Reshape>({node.input(0), required_list(node, "shape", 5, 1)},
                                 !node.flag("allowzero"))};
}

Outputs flatten(NodeContext& node) {
  return {node.add<ops::Flatten>({node.input(0)}, node.integer("axis", 1))};
}

Outputs squeeze(NodeContext& node) {
  return {node.add<ops::Squeeze>({node.input(0), node.list("axes", 13, 1)})};
}

Outputs unsqueeze(NodeContext& node) {
  return {node.add<ops::Unsqueeze>({node.input(0), required_list(node, "axes", 13, 1)})};
}

Outputs transpose(NodeContext& node) {
  return {node.add<ops::Transpose>({node.input(0)}, node.integers("perm"))};
}

Outputs slice(NodeContext& node) {
  return {node.add<ops::Slice>({node.input(0), required_list(node, "starts", 10, 1),
                                required_list(node, "ends", 10, 2), node.list("axes", 10, 3),
                                node.optional_input(4)})};
}

Outputs split(NodeContext& node) {
  const size_t parts = node.output_count();
  if (node.integer("num_outputs", static_cast<int64_t>(parts)) != static_cast<int64_t>(parts) ||
      parts == 0) {
    fail(ErrorKind::kDamaged, "its number of outputs is wrong.");
  }
  // Opset 1 also takes the sizes as an input, in the type of what is split.
  const ValueId sizes = node.opset() < 2 && node.optional_input(1) != kAbsent
                            ? node.cast(node.input(1), DType::kInt64)
                            : node.list("split", 13, 1);
  return node.add(std::make_unique<ops::Split>(node.integer("axis", 0), parts),
                  {node.input(0), sizes}, parts);
}

Outputs expand(NodeContext& node) { return {node.expand(node.input(0), node.input(1))}; }

Outputs concat(NodeContext& node) {
  return {node.add<ops::Concat>(node.all_inputs(),
                                node.opset() < 4 ? node.integer("axis", 1) : node.integer("axis"))};
}

Outputs tile(NodeContext& node) {
  const ValueId input = node.input(0);
  if (node.opset() >= 6) return {node.add<ops::Tile>({input, node.input(1)})};
  // One count and its axis, both in the input's type.
  const auto number = [&](size_t index) {
    return node.reshape(node.cast(node.input(index), DType::kInt64), node.ints({1}));
  };
  const ValueId ones = node.expand(node.index(1), node.shape(node.shape(input)));
  return {node.add<ops::Tile>(
      {input, node.add<ops::ScatterElements>({ones, number(2), number(1)}, 0)})};
}

Outputs pad(NodeContext& node) {
  const auto border = node.choose<Border>("mode", {{"constant", Border::kZero},
                                                   {"reflect", Border::kReflect},
                                                   {"edge", Border::kEdge},
                                                   {"wrap", Border::kWrap}});
  const ValueId input = node.input(0);
  const ValueId pads = required_list(node, node.opset() < 2 ? "paddings" : "pads", 11, 1);
  const ValueId fill =
      node.opset() < 11 ? node.number_like(node.real("value", 0), input) : node.optional_input(2);
  return {node.add<ops::Pad>({input, pads, fill, node.optional_input(3)}, border)};
}

// Halving towards zero leaves the odd element at the end, whether it is added or cut off.
Outputs center_crop_pad(NodeContext& node) {
  const ValueId input = node.input(0);
  const ValueId axes = node.has("axes") ? node.ints(node.integers("axes")) : kAbsent;
  const ValueId sizes =
      axes != kAbsent ? node.gather(node.shape(input), axes, 0) : node.shape(input);
  // The reshape refuses a list of another length, which might broadcast.
  const ValueId wanted = node.reshape(node.cast(node.input(1), DType::kInt64), node.shape(sizes));
  const ValueId growth = node.minus(wanted, sizes);
  const ValueId before = node.over(growth, node.index(2));
  return {node.add<ops::Pad>(
      {input, node.concat({before, node.minus(growth, before)}), kAbsent, axes}, Border::kZero)};
}

template <PixelShuffle::Direction Direction>
Outputs pixel_shuffle(NodeContext& node) {
  using Order = PixelShuffle::Order;
  const auto order = node.choose<Order>(
      "mode", {{"DCR", Order::kBlockThenChannel}, {"CRD", Order::kChannelThenBlock}});
  return {node.add<PixelShuffle>({node.input(0)}, Direction, order, node.integer("blocksize"))};
}

constexpr Lowering kTensorLowerings[] = {
    {"CenterCropPad", center_crop_pad, kAnyType},
    {"Concat", concat, kAnyType},
    {"ConstantOfShape", constant_of_shape, kAnyType},
    {"DepthToSpace", pixel_shuffle<PixelShuffle::Direction::kToSpace>, kAnyType},
    {"Expand", expand, kAnyType},
    {"Flatten", flatten, kAnyType},
    {"Pad", pad, kAnyType},
    {"Range", range},
    {"Reshape", reshape, kAnyType},
    {"Shape", shape, kAnyType},
    {"Size", size, kAnyType},
    {"Slice", slice, kAnyType},
    {"SpaceToDepth", pixel_shuffle<PixelShuffle::Direction::kToDepth>, kAnyType},
    {"Split", split, kAnyType},
    {"Squeeze", squeeze, kAnyType},
    {"Tile", tile, kAnyType},
    {"Transpose", transpose, kAnyType},
    {"Unsqueeze", unsqueeze, kAnyType},
};

}  // namespace

std::span<const Lowering> tensor_lowerings() { return kTensorLowerings; }

}  // namespace rush::formats::onnx
