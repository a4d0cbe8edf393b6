#pragma once

// Each ONNX operator, in every opset's spelling, as operators of ours. A file for each family.

#include <span>
#include <string_view>
#include <vector>

#include "formats/onnx/node_context.h"

namespace rush::formats::onnx {

// The node's leading outputs. Any further or absent one is unsupported, if something reads it.
using Outputs = std::vector<ValueId>;

enum Types : uint8_t {
  kHalfAsFloat32,  // see NodeContext::widen_inputs
  kAnyType,
  kAnyValue,  // sequences and optionals too
};

struct Lowering {
  std::string_view op_type;  // "Conv", or "com.microsoft::Gelu"
  Outputs (*lower)(NodeContext& node);
  Types types = kHalfAsFloat32;
};

std::span<const Lowering> activation_lowerings();
std::span<const Lowering> block_lowerings();
std::span<const Lowering> cast_lowerings();
std::span<const Lowering> control_lowerings();
std::span<const Lowering> elementwise_lowerings();
std::span<const Lowering> indexing_lowerings();
std::span<const Lowering> loss_lowerings();
std::span<const Lowering> microsoft_attention_lowerings();
std::span<const Lowering> microsoft_lowerings();
std::span<const Lowering> norm_lowerings();
std::span<const Lowering> pool_lowerings();
std::span<const Lowering> product_lowerings();
std::span<const Lowering> quantized_lowerings();
std::span<const Lowering> random_lowerings();
std::span<const Lowering> recurrent_lowerings();
std::span<const Lowering> reduction_lowerings();
std::span<const Lowering> sampling_lowerings();
std::span<const Lowering> signal_lowerings();
std::span<const Lowering> string_lowerings();
std::span<const Lowering> tensor_lowerings();
std::span<const Lowering> transformer_lowerings();
std::span<const Lowering> value_lowerings();

// All of the above, by name.
std::span<const Lowering> all_lowerings();
// Null for an operator that is not supported.
const Lowering* find_lowering(std::string_view op_type);

}  // namespace rush::formats::onnx
