// Constants, sequences and optionals.

#include "formats/onnx/lowerings.h"
#include "formats/onnx/tensor_reader.h"
#include "ops/optionals.h"
#include "ops/sequences.h"

namespace rush::formats::onnx {
namespace {

Tensor constant_value(NodeContext& node) {
  if (node.has("value_float")) return Tensor::scalar(node.real("value_float", 0));
  if (node.has("value_int")) return Tensor::of(Dims{node.integer("value_int")}, {});
  if (node.has("value_ints")) return Tensor::list(node.integers("value_ints"));
  if (node.has("value_floats")) {
    const std::vector<float> values = node.reals("value_floats");
    return Tensor::of(values, {std::ssize(values)});
  }
  if (node.has("value_string")) return Tensor::of(Names{node.text("value_string", "")}, {});
  if (node.has("value_strings")) {
    const Names values = node.texts("value_strings");
    return Tensor::of(values, {std::ssize(values)});
  }
  if (node.has("sparse_value")) return node.sparse_tensor("sparse_value");
  // Any other attribute is a kind of value that is unsupported.
  if (!node.has("value")) node.finish();
  return node.tensor("value");
}

Outputs constant(NodeContext& node) { return {node.constant(constant_value(node))}; }

Outputs identity(NodeContext& node) { return {node.input(0)}; }

Outputs sequence_empty(NodeContext& node) {
  const int64_t type = node.integer("dtype", static_cast<int64_t>(DType::kFloat32));
  return {node.add<ops::MakeSequence>({}, dtype_from_onnx(type))};
}

Outputs sequence_construct(NodeContext& node) {
  return {node.add<ops::MakeSequence>(node.all_inputs(), node.dtype(node.input(0)))};
}

Outputs sequence_length(NodeContext& node) {
  return {node.add<ops::SequenceLength>({node.input(0)})};
}

Outputs sequence_at(NodeContext& node) {
  return {node.add<ops::SequenceAt>({node.input(0), node.input(1)})};
}

Outputs sequence_insert(NodeContext& node) {
  return {node.add<ops::SequenceInsert>({node.input(0), node.input(1), node.optional_input(2)})};
}

Outputs sequence_erase(NodeContext& node) {
  return {node.add<ops::SequenceErase>({node.input(0), node.optional_input(1)})};
}

Outputs split_to_sequence(NodeContext& node) {
  const ValueId sizes = node.optional_input(1);
  return {node.add<ops::SplitToSequence>({node.input(0), sizes}, node.integer("axis", 0),
                                         node.flag("keepdims", true) || sizes != kAbsent)};
}

Outputs concat_from_sequence(NodeContext& node) {
  return {
      node.add<ops::JoinSequence>({node.input(0)}, node.integer("axis"), node.flag("new_axis"))};
}

Outputs make_optional(NodeContext& node) {
  const ValueId content = node.optional_input(0);
  if (content == kAbsent)
    return {node.add<ops::EmptyOptional>({}, type_from_onnx(node.value_type("type")))};
  node.ignore("type");
  return {node.add<ops::MakeOptional>({content})};
}

Outputs optional_has_element(NodeContext& node) {
  const ValueId value = node.optional_input(0);
  if (value != kAbsent && node.type(value).optional) return {node.add<ops::HasContent>({value})};
  return {node.number(value != kAbsent ? 1 : 0, DType::kBool)};
}

Outputs optional_get_element(NodeContext& node) {
  const ValueId value = node.input(0);
  return {node.type(value).optional ? node.add<ops::OptionalContent>({value}) : value};
}

constexpr Lowering kValueLowerings[] = {
    {"ConcatFromSequence", concat_from_sequence, kAnyValue},
    {"Constant", constant, kAnyType},
    {"Identity", identity, kAnyValue},
    {"Optional", make_optional, kAnyValue},
    {"OptionalGetElement", optional_get_element, kAnyValue},
    {"OptionalHasElement", optional_has_element, kAnyValue},
    {"SequenceAt", sequence_at, kAnyValue},
    {"SequenceConstruct", sequence_construct, kAnyType},
    {"SequenceEmpty", sequence_empty, kAnyType},
    {"SequenceErase", sequence_erase, kAnyValue},
    {"SequenceInsert", sequence_insert, kAnyValue},
    {"SequenceLength", sequence_length, kAnyValue},
    {"SplitToSequence", split_to_sequence, kAnyType},
};

}  // namespace

std::span<const Lowering> value_lowerings() { return kValueLowerings; }

}  // namespace rush::formats::onnx
