// ONNX Runtime's forms of attention.

#include <algorithm>

#include "formats/composed/attention.h"
#include "formats/onnx/lowerings.h"
#include "formats/quantized.h"
#include "ops/heads.h"
#include "ops/scatter.h"

namespace rush::formats::onnx {
namespace {

// For options that are unsupported unless they are off.
void require_default(NodeContext& node, std::string_view attribute, int64_t usual = 0) {
  const int64_t stated = node.integer(attribute, usual);
  if (stated != usual) fail(ErrorKind::kUnsupported, "with {}={}", attribute, stated);
}

void require_absent(NodeContext& node, size_t input, std::string_view name) {
  if (node.optional_input(input) != kAbsent) fail(ErrorKind::kUnsupported, "with input {}", name);
}

ValueId split_heads(Composer& c, ValueId value, int64_t heads) {
  return c.add<ops::SplitHeads>({value, c.index(heads)});
}

ValueId attend_and_join(NodeContext& node, AttentionForm form) {
  if (const float scale = node.real("scale", 0); scale != 0) form.scale = scale;
  return node.add<ops::JoinHeads>({attend(node, form), node.input(0)});
}

// What Attention and MultiHeadAttention share. Padding is not hidden, but given a low score.
ValueId attend_with_padding(NodeContext& node, AttentionForm form, ValueId padding,
                            ValueId past_length) {
  const float low_score = node.real("mask_filter_value", -10'000);
  if (padding != kAbsent) {
    const ValueId sizes = node.concat(
        {node.size(form.queries, 0), node.size(form.queries, 2), node.size(form.keys, 2)});
    add_bias(
        node, form,
        node.where(node.add<ops::UnpaddedKeys>({padding, sizes}), node.number_like(0, form.queries),
                   node.number_like(low_score, form.queries)));
  }
  if (node.flag("unidirectional")) form.causal_offset = past_length;
  return attend_and_join(node, form);
}

struct AttentionExtras {
  ValueId padding;
  ValueId past;
  ValueId bias = kAbsent;  // of the scores
};

// `projected` holds the queries, the keys and the values side by side, as yet without their bias.
Outputs attend_to_projections(NodeContext& node, ValueId projected, const AttentionExtras& extras) {
  require_default(node, "do_rotary");
  require_default(node, "past_present_share_buffer");
  if (node.optional_input(2) != kAbsent) projected = node.plus(projected, node.input(2));
  const Dims sizes = node.integers("qkv_hidden_sizes");
  std::vector<ValueId> parts = node.add(std::make_unique<ops::Split>(-1, 3),
                                        {projected, sizes.empty() ? kAbsent : node.ints(sizes)}, 3);
  for (ValueId& part : parts) part = split_heads(node, part, node.count("num_heads"));
  AttentionForm form{parts[0], parts[1], parts[2], extras.bias};

  // The cache is one tensor: the keys, then the values.
  const ValueId past = extras.past;
  ValueId present = kAbsent;
  if (past != kAbsent || node.wants_output(1)) {
    present = node.concat({node.unsqueeze(form.keys, {0}), node.unsqueeze(form.values, {0})});
  }
  if (past != kAbsent) {
    present = node.concat({past, present}, 3);
    const std::vector<ValueId> halves = node.split(present, 0, 2);
    form.keys = node.squeeze(halves[0], {0});
    form.values = node.squeeze(halves[1], {0});
  }
  const ValueId past_length = past != kAbsent ? node.size(past, 3) : node.ints({0});
  return {attend_with_padding(node, form, extras.padding, past_length), present};
}

Outputs projected_attention(NodeContext& node) {
  node.ignore("rotary_embedding_dim");
  node.optional_input(6);  // the past's length in a shared buffer
  return attend_to_projections(node, node.matmul(node.input(0), node.input(1)),
                               {.padding = node.optional_input(3),
                                .past = node.optional_input(4),
                                .bias = node.optional_input(5)});
}

Outputs quantized_attention(NodeContext& node) {
  const Sums sums = multiply(node, {node.input(0), node.input(3), node.optional_input(6)},
                             {node.input(1), node.input(4), node.optional_input(7)});
  return attend_to_projections(node, dequantize(node, sums),
                               {.padding = node.optional_input(5), .past = node.optional_input(8)});
}

// The bias is that of the three projections. Keys and values that come with their heads apart are
// from a cache, and have theirs already.
void add_projection_bias(NodeContext& node, AttentionForm& form, ValueId bias) {
  const ValueId width = node.size(node.input(0), 2);
  const ValueId bounds[] = {node.ints({0}), width, node.plus(width, width),
                            node.ints({Composer::kEnd})};
  ValueId* const targets[] = {&form.queries, &form.keys, &form.values};
  for (size_t i = 0; i < std::size(targets); ++i) {
    const ValueId part = node.reshape(node.slice(bias, 0, bounds[i], bounds[i + 1]),
                                      node.ints({node.count("num_heads"), 1, -1}));
    const ValueId cached = node.equal(node.shape(node.shape(node.input(i))), node.index(4));
    *targets[i] = node.plus(*targets[i], node.where(cached, node.number_like(0, part), part));
  }
}

Outputs multi_head_attention(NodeContext& node) {
  if (node.optional_input(1) == kAbsent || node.optional_input(2) == kAbsent) {
    fail(ErrorKind::kUnsupported, "with packed keys and values");
  }
  require_absent(node, 8, "past_sequence_length");
  require_absent(node, 9, "cache_indirection");
  const auto heads = [&](size_t index) {
    return split_heads(node, node.input(index), node.count("num_heads"));
  };
  AttentionForm form{heads(0), heads(1), heads(2), node.optional_input(5)};
  if (node.optional_input(3) != kAbsent) add_projection_bias(node, form, node.input(3));
  ValueId past_length = node.ints({0});
  if (node.optional_input(6) != kAbsent || node.optional_input(7) != kAbsent) {
    past_length = node.size(node.input(6), 2);
    form.keys = node.concat({node.input(6), form.keys}, 2);
    form.values = node.concat({node.input(7), form.values}, 2);
  }
  return {attend_with_padding(node, form, node.optional_input(4), past_length), form.keys,
          form.values};
}

// [sequences, tokens], counting up from each of `starts`.
ValueId positions_from(Composer& c, ValueId starts, ValueId heads) {
  return c.plus(c.unsqueeze(starts, {1}), c.range(c.size(heads, 2)));
}

Outputs microsoft_rotary_embedding(NodeContext& node) {
  require_default(node, "is_packed_batching");
  node.ignore("scale");  // as ONNX Runtime does
  const ValueId input = node.input(0);
  const ValueId table_width = node.times(node.size(node.input(2), 1), node.index(2));
  const int64_t count = node.integer("num_heads", 0);
  const ValueId heads = node.add<ops::SplitHeads>(
      {input, count != 0 ? node.index(count) : node.over(node.size(input, -1), table_width)});
  // One number is where all sequences start; otherwise each token has its own.
  const ValueId stated = node.input(1);
  const ValueId is_start = node.less(node.shape(node.shape(stated)), node.index(2));
  const ValueId counts = positions_from(node, node.ints({0}), heads);
  const ValueId positions = node.plus(stated, node.where(is_start, counts, node.index(0)));
  const int64_t width = node.integer("rotary_embedding_dim", 0);
  const Rotation rotation{
      node.gather(node.input(2), positions, 0), node.gather(node.input(3), positions, 0),
      width != 0 ? node.ints({width}) : node.size(heads, 3), node.flag("interleaved")};
  return {node.add<ops::JoinHeads>({rotate(node, heads, rotation), input})};
}

void refuse_rare_group_options(NodeContext& node) {
  for (const std::string_view name : {"qk_output", "sliding_window_cache", "kv_cache_bit_width"}) {
    require_default(node, name);
  }
  require_default(node, "causal", 1);
  if (node.integer("smooth_softmax", 0) == 1) require_default(node, "smooth_softmax");
  for (const std::string_view name : {"k_quant_type", "v_quant_type"}) {
    node.choose<bool>(name, {{"NONE", false}});
  }
  size_t input = 11;
  for (const std::string_view name :
       {"head_sink", "k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens"}) {
    require_absent(node, input++, name);
  }
  node.ignore("qk_norm_epsilon");
}

AttentionForm grouped_heads(NodeContext& node) {
  const int64_t heads = node.count("num_heads");
  const int64_t shared = node.count("kv_num_heads");
  if (node.optional_input(1) != kAbsent || node.optional_input(2) != kAbsent) {
    return {split_heads(node, node.input(0), heads), split_heads(node, node.input(1), shared),
            split_heads(node, node.input(2), shared)};
  }
  const ValueId all = split_heads(node, node.input(0), heads + 2 * shared);
  return {node.crop(all, 1, 0, heads), node.crop(all, 1, heads, -shared),
          node.crop(all, 1, -shared, Composer::kEnd)};
}

void rotate_group(NodeContext& node, AttentionForm& form, ValueId starts, ValueId first_prompt) {
  const ValueId stated = node.optional_input(9);
  const bool interleaved = node.flag("rotary_interleaved");
  node.optional_input(7);
  node.optional_input(8);
  if (!node.flag("do_rotary")) return;
  if (stated != kAbsent) starts = node.crop(node.reshape(stated, node.ints({-1})), 0, 0, 1);
  ValueId positions = positions_from(node, starts, form.queries);
  // Of a first prompt's stated positions, the first alone counts.
  if (stated != kAbsent) positions = node.where(first_prompt, positions, stated);
  const Rotation rotation{node.gather(node.input(7), positions, 0),
                          node.gather(node.input(8), positions, 0),
                          node.times(node.size(node.input(7), 1), node.index(2)), interleaved};
  form.queries = rotate(node, form.queries, rotation);
  form.keys = rotate(node, form.keys, rotation);
}

// The past, grown to `total` tokens if it has less room, with each sequence's new ones at its
// start.
ValueId updated_cache(Composer& c, ValueId past, ValueId latest, ValueId starts, ValueId total) {
  const ValueId room = past != kAbsent ? c.size(past, 2) : c.ints({0});
  const ValueId missing = c.binary(ops::Binary::Kind::kMax, c.minus(total, room), c.index(0));
  ValueId cache = c.expand(c.number_like(0, latest),
                           c.concat({c.shape(latest, 0, 2), missing, c.size(latest, 3)}));
  if (past != kAbsent) cache = c.concat({past, cache}, 2);
  return c.add<ops::CacheUpdate>({cache, starts, latest}, 2, /*wraps=*/false);
}

// Each sequence has its own length, and the cache may have room to spare.
Outputs group_query_attention(NodeContext& node) {
  refuse_rare_group_options(node);
  AttentionForm form = grouped_heads(node);
  const auto list = [&](size_t index) {
    return node.reshape(node.cast(node.input(index), DType::kInt64), node.ints({-1}));
  };
  const ValueId tokens = node.size(form.queries, 2);
  const ValueId total = list(6);
  const ValueId ends = node.plus(list(5), node.index(1));
  // A first prompt starts at 0, however much of it is padding.
  const ValueId first_prompt = node.equal(total, tokens);
  const ValueId starts = node.where(first_prompt, node.index(0), node.minus(ends, tokens));
  rotate_group(node, form, starts, first_prompt);
  const ValueId keys = updated_cache(node, node.optional_input(3), form.keys, starts, total);
  const ValueId values = updated_cache(node, node.optional_input(4), form.values, starts, total);
  const ValueId first = node.ints({0});
  form.keys = node.slice(keys, 2, first, total);
  form.values = node.slice(values, 2, first, total);
  if (node.optional_input(10) != kAbsent) form.bias = node.slice(node.input(10), 3, first, total);
  form.soft_cap = std::max(node.real("softcap", 0), 0.F);
  // The window counts the query's own place.
  const int64_t window = node.integer("local_window_size", -1);
  limit_reach(node, form, starts,
              {.back = window > 0 ? window - 1 : Reach::kUnbounded, .ahead = 0});
  form.causal_offset = node.minus(total, tokens);  // spares what even the longest cannot see
  return {attend_and_join(node, form), keys, values};
}

constexpr Lowering kMicrosoftAttentionLowerings[] = {
    {"com.microsoft::Attention", projected_attention},
    {"com.microsoft::GroupQueryAttention", group_query_attention},
    {"com.microsoft::MultiHeadAttention", multi_head_attention},
    {"com.microsoft::QAttention", quantized_attention},
    {"com.microsoft::RotaryEmbedding", microsoft_rotary_embedding},
};

}  // namespace

std::span<const Lowering> microsoft_attention_lowerings() { return kMicrosoftAttentionLowerings; }

}  // namespace rush::formats::onnx
