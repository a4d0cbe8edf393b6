// Attention, Einsum, and the other layers of language models.

#include <algorithm>
#include <limits>

#include "formats/composed/attention.h"
#include "formats/composed/einsum.h"
#include "formats/onnx/lowerings.h"
#include "ops/heads.h"
#include "ops/linear_attention.h"
#include "ops/packed_matrices.h"
#include "ops/rearrange.h"
#include "ops/signal.h"

namespace rush::formats::onnx {
namespace {

using ops::Binary;

// Without the attribute, the heads must be apart already.
ValueId heads_apart(NodeContext& node, ValueId value, std::string_view count) {
  return node.add<ops::SplitHeads>(
      {value, node.has(count) ? node.index(node.integer(count)) : kAbsent});
}

// From opset 24 on, keys that a short mask does not reach are hidden.
ValueId mask_as_bias(NodeContext& node, ValueId mask, const AttentionForm& form) {
  if (mask == kAbsent) return mask;
  const DType dtype = node.dtype(form.queries);
  const ValueId bias = node.dtype(mask) == DType::kBool ? bias_from_flags(node, mask, dtype)
                                                        : node.cast(mask, dtype);
  if (node.opset() < 24) return bias;
  const ValueId rows = node.expand(bias, node.ints({1}));
  const ValueId missing = node.binary(
      Binary::Kind::kMax, node.minus(node.size(form.keys, 2), node.size(rows, -1)), node.index(0));
  const ValueId hidden = node.expand(node.number(-std::numeric_limits<double>::infinity(), dtype),
                                     node.concat({node.shape(rows, 0, -1), missing}));
  return node.concat({rows, hidden}, -1);
}

Reach reach_of(NodeContext& node) {
  const Reach reach{node.integer("left_window_size", Reach::kUnbounded),
                    node.integer("right_window_size", Reach::kUnbounded)};
  if (std::min(reach.back, reach.ahead) < Reach::kUnbounded) {
    fail(ErrorKind::kDamaged, "its window sizes are {} and {}, but must be at least -1.",
         reach.back, reach.ahead);
  }
  return reach;
}

// Causality, windows and the lengths of the keys: all that hides a key by its place.
void hide_by_place(NodeContext& node, AttentionForm& form, ValueId past, ValueId lengths) {
  Reach reach = reach_of(node);
  const bool causal = node.flag("is_causal");
  ValueId offsets = past != kAbsent ? node.size(past, 2) : node.ints({0});
  if (lengths != kAbsent) {
    offsets = node.minus(lengths, node.size(form.queries, 2));
    const ValueId seen =
        node.less(node.range(node.size(form.keys, 2)), node.unsqueeze(lengths, {1, 2, 3}));
    // A causal query never reaches that far.
    if (!causal) add_bias(node, form, bias_from_flags(node, seen, node.dtype(form.queries)));
  }
  if (causal && lengths == kAbsent) form.causal_offset = offsets;
  if (causal) reach.ahead = lengths == kAbsent ? Reach::kUnbounded : 0;
  if (reach.back != Reach::kUnbounded || reach.ahead != Reach::kUnbounded) {
    limit_reach(node, form, offsets, reach);
  }
}

Outputs attention(NodeContext& node) {
  const ValueId past_keys = node.optional_input(4);
  const ValueId past_values = node.optional_input(5);
  const ValueId lengths = node.optional_input(6);
  if ((past_keys == kAbsent) != (past_values == kAbsent) ||
      (past_keys != kAbsent && lengths != kAbsent)) {
    fail(ErrorKind::kDamaged, "it takes past keys with past values, and neither with lengths.");
  }
  const auto present = [&](ValueId past, ValueId latest) {
    const ValueId heads = heads_apart(node, latest, "kv_num_heads");
    return past != kAbsent ? node.concat({past, heads}, 2) : heads;
  };
  const ValueId keys = present(past_keys, node.input(1));
  const ValueId values = present(past_values, node.input(2));
  const ValueId queries = heads_apart(node, node.input(0), "q_num_heads");
  const DType result = node.dtype(queries);
  const bool doubles = node.integer("softmax_precision", 0) == static_cast<int>(DType::kFloat64);
  const DType work = doubles ? DType::kFloat64 : is_half(result) ? DType::kFloat32 : result;
  AttentionForm form{node.cast(queries, work), node.cast(keys, work), node.cast(values, work)};
  if (node.has("scale")) form.scale = node.real("scale", 1);
  form.soft_cap = std::max(node.real("softcap", 0), 0.F);
  form.bias = mask_as_bias(node, node.optional_input(3), form);
  hide_by_place(node, form, past_keys, lengths);

  const auto joined = [&](ValueId heads) {
    return node.cast(node.add<ops::JoinHeads>({heads, node.input(0)}), result);
  };
  const int64_t mode = node.integer("qk_matmul_output_mode", 0);
  if (!node.wants_output(3)) return {joined(attend(node, form)), keys, values};
  const AttentionStages stages = attend_in_stages(node, form);
  const ValueId scores[] = {stages.products, stages.capped, stages.biased, stages.weights};
  if (mode < 0 || mode >= std::ssize(scores)) {
    fail(ErrorKind::kDamaged, "its qk_matmul_output_mode is {}, but must be from 0 to 3.", mode);
  }
  return {joined(stages.result), keys, values, node.cast(scores[mode], result)};
}

Outputs rotary_embedding(NodeContext& node) {
  const ValueId heads = heads_apart(node, node.input(0), "num_heads");
  const ValueId positions = node.optional_input(3);
  const auto table = [&](size_t index) {
    return positions != kAbsent ? node.gather(node.input(index), positions, 0) : node.input(index);
  };
  const int64_t width = node.integer("rotary_embedding_dim", 0);
  const Rotation rotation{table(1), table(2), width != 0 ? node.ints({width}) : node.size(heads, 3),
                          node.flag("interleaved")};
  return {node.add<ops::JoinHeads>({rotate(node, heads, rotation), node.input(0)})};
}

// The rule's name only repeats which of the decay and the rate are given.
void check_update_rule(NodeContext& node, bool has_decay, bool has_rate) {
  const std::string_view stated = node.text("update_rule", "gated_delta");
  const std::string_view implied =
      has_rate ? (has_decay ? "gated_delta" : "delta") : (has_decay ? "gated" : "linear");
  if (stated != implied) {
    fail(ErrorKind::kDamaged, "its update rule is {}, but its inputs are those of \"{}\".",
         quote(stated), implied);
  }
}

Outputs linear_attention(NodeContext& node) {
  node.ignore("chunk_size");
  const int64_t key_heads = node.count("kv_num_heads");
  const int64_t value_heads =
      node.integer("v_num_heads", 0) != 0 ? node.count("v_num_heads") : key_heads;
  const auto by_head = [&](ValueId value, int64_t count) {
    if (value == kAbsent) return value;
    const ValueId heads = node.add<ops::SplitHeads>({node.widen(value), node.index(count)});
    return node.transpose(heads, {0, 2, 1, 3});
  };
  const ValueId past = node.optional_input(3);
  const ValueId decay = node.optional_input(4);
  const ValueId rate = node.optional_input(5);
  check_update_rule(node, decay != kAbsent, rate != kAbsent);
  const bool every_state = node.wants_output(2);
  Outputs outputs =
      node.add(std::make_unique<ops::LinearAttention>(node.real("scale", 0), every_state),
               {by_head(node.input(0), node.count("q_num_heads")),
                by_head(node.input(1), key_heads), by_head(node.input(2), value_heads),
                node.widen(past), by_head(decay, value_heads), node.widen(rate)},
               every_state ? 3 : 2);
  outputs[0] = node.add<ops::Rearrange>({outputs[0]}, "bthd", "bt(hd)");
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = node.cast(outputs[i], node.dtype(i > 0 && past != kAbsent ? past : node.input(0)));
  }
  return outputs;
}

// Each tap of the filter meets a shifted view of the input.
Outputs causal_conv_with_state(NodeContext& node) {
  const int64_t dilation = node.has("dilation") ? node.count("dilation") : 1;
  const ValueId input = node.input(0);
  const ValueId length = node.size(input, 2);
  const ValueId filters = node.swap_last_two(node.input(1));
  const ValueId history =
      node.times(node.minus(node.size(filters, 1), node.index(1)), node.index(dilation));
  const ValueId given = node.optional_input(3);
  const ValueId past = node.expand(given != kAbsent ? given : node.number_like(0, input),
                                   node.concat({node.shape(input, 0, 2), history}));
  const ValueId whole = node.concat({past, input}, 2);
  const ValueId shifted = node.add<ops::Frames>({whole, length, node.index(dilation)}, 2);
  ValueId result = node.reduce(ops::Reduce::Kind::kSum, node.times(shifted, filters), {2}, false);
  const ValueId bias = node.optional_input(2);
  if (bias != kAbsent) result = node.plus(result, node.unsqueeze(bias, {1}));
  if (node.choose<bool>("activation", {{"none", false}, {"silu", true}, {"swish", true}})) {
    result = node.activate(result, {kernels::Function::kSilu});
  }
  return {result, node.slice(whole, 2, length, node.ints({Composer::kEnd}))};
}

Outputs grouped_matmul(NodeContext& node) {
  const ValueId weights = node.flag("transB") ? node.input(1) : node.swap_last_two(node.input(1));
  return {node.add<ops::GroupedMatMul>(
      {node.input(0), node.add<ops::PackMatrices>({weights}), node.optional_input(3),
       node.cast(node.input(2), DType::kInt64), node.shape(weights)})};
}

Outputs lower_einsum(NodeContext& node) {
  if (!node.has("equation")) fail(ErrorKind::kDamaged, "its attribute \"equation\" is missing.");
  return {einsum(node, node.text("equation", ""), node.all_inputs())};
}

constexpr Lowering kTransformerLowerings[] = {
    {"Attention", attention, kAnyType},
    {"CausalConvWithState", causal_conv_with_state},
    {"Einsum", lower_einsum},
    {"GroupedMatMul", grouped_matmul},
    {"LinearAttention", linear_attention, kAnyType},
    {"RotaryEmbedding", rotary_embedding},
};

}  // namespace

std::span<const Lowering> transformer_lowerings() { return kTransformerLowerings; }

}  // namespace rush::formats::onnx
