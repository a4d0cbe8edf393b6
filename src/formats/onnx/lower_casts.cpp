// Changes of element type, and of how elements are stored.

#include <algorithm>
#include <string>

#include "formats/onnx/lowerings.h"
#include "formats/onnx/tensor_reader.h"
#include "ops/numerals.h"
#include "ops/packing.h"

namespace rush::formats::onnx {
namespace {

// TensorProto's names for the types, by number.
constexpr std::string_view kTypeNames[] = {
    "UNDEFINED", "FLOAT", "UINT8",   "INT8",   "UINT16", "INT16",  "INT32",     "INT64",
    "STRING",    "BOOL",  "FLOAT16", "DOUBLE", "UINT32", "UINT64", "COMPLEX64", "COMPLEX128"};

// Until opset 6 a Cast's target is a name.
DType target_of(NodeContext& node) {
  if (node.opset() >= 6) return dtype_from_onnx(node.integer("to"));
  const std::string_view name = node.text("to", "");
  const auto* found = std::ranges::find(kTypeNames, name);
  if (found == std::end(kTypeNames)) {
    fail(ErrorKind::kDamaged, "its attribute \"to\" is {}, which is not a type.", quote(name));
  }
  return dtype_from_onnx(found - kTypeNames);
}

Outputs convert(NodeContext& node, DType to) {
  using Rounding = Narrowing::Rounding;
  const Narrowing narrowing{node.flag("saturate", true),
                            node.choose<Rounding>("round_mode", {{"up", Rounding::kUp},
                                                                 {"down", Rounding::kDown},
                                                                 {"nearest", Rounding::kNearest}})};
  ValueId input = node.input(0);
  const DType from = node.dtype(input);
  if (from != DType::kString && to == DType::kString)
    return {node.add<ops::FormatNumbers>({node.cast(input, ops::numeral_type(from))})};
  if (from == DType::kString && to != DType::kString)
    input = node.add<ops::ParseNumbers>({input}, ops::numeral_type(to));
  if (to == DType::kUnknown || to == node.dtype(input)) return {node.cast(input, to)};
  return {node.add<ops::Cast>({input}, to, narrowing)};
}

Outputs cast(NodeContext& node) { return convert(node, target_of(node)); }

Outputs cast_like(NodeContext& node) { return convert(node, node.dtype(node.input(1))); }

Outputs bit_cast(NodeContext& node) {
  return {node.add<ops::BitCast>({node.input(0)}, dtype_from_onnx(node.integer("to")))};
}

ops::CodePacking packing_of(NodeContext& node) {
  const int64_t axis = node.integer("axis", -1);
  if (!node.has("bits")) return {node.integer("radix"), node.integer("group_size"), axis};
  const int64_t bits = node.integer("bits");
  if (bits < 1 || bits > 8 || node.has("radix") || node.has("group_size")) {
    fail(ErrorKind::kDamaged, "it needs either bits, from 1 to 8, or a radix and a group size.");
  }
  return {int64_t{1} << bits, 1, axis};
}

Outputs pack(NodeContext& node) {
  const int64_t word = node.integer("output_type", static_cast<int64_t>(DType::kUint8));
  return {node.add<ops::Pack>({node.input(0)}, packing_of(node), dtype_from_number(word))};
}

Outputs unpack(NodeContext& node) {
  return {node.add<ops::Unpack>({node.input(0), node.input(1)}, packing_of(node))};
}

constexpr Lowering kCastLowerings[] = {
    // clang-format off: one to a line
    {"BitCast", bit_cast, kAnyType},
    {"Cast", cast, kAnyType},
    {"CastLike", cast_like, kAnyType},
    {"Pack", pack},
    {"Unpack", unpack},
    // clang-format on
};

}  // namespace

std::span<const Lowering> cast_lowerings() { return kCastLowerings; }

}  // namespace rush::formats::onnx
