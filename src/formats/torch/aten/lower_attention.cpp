// Attention, and the fused layers of torch.nn that are built on it.

#include <cmath>
#include <limits>

#include "formats/composed/attention.h"
#include "formats/composed/norms.h"
#include "formats/torch/aten/layer_parts.h"
#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/tables.h"
#include "ops/attention.h"
#include "ops/masks.h"

namespace rush::torch {
namespace {

using Blind = ops::Attention::Blind;

constexpr double kUnseen = -std::numeric_limits<double>::infinity();

// Unlike formats::AttentionForm, this takes any rank, and its leading axes broadcast.
struct AttentionCall {
  ValueId queries;
  ValueId keys;
  ValueId values;
  ValueId bias = kAbsent;
  bool causal = false;
  std::optional<double> scale;
  double dropout = 0;
  Blind blind = Blind::kZero;
};

// Each head as often as there are heads of queries that share it.
ValueId repeat_shared_heads(Recorder& r, ValueId shared, ValueId queries) {
  if (r.rank(shared) < 3 || r.rank(queries) < 3) return shared;
  const SymInt own = r.sym_size(shared, -3);
  const SymInt wanted = r.sym_size(queries, -3);
  if (own <= 1 || own >= wanted) return shared;
  const ValueId heads = r.over(r.range(r.index_of(wanted)), r.index_of(floor_divide(wanted, own)));
  return r.gather(shared, heads, -3);
}

ValueId attention_scores(Recorder& r, const AttentionCall& call) {
  const ValueId q = call.queries;
  const ValueId scaled =
      call.scale
          ? r.times(q, r.number_like(*call.scale, q))
          : r.over(q, r.activate(size_like(r, r.sym_size(q, -1), q), {kernels::Function::kSqrt}));
  ValueId scores = r.matmul(scaled, r.swap_last_two(repeat_shared_heads(r, call.keys, q)));
  if (call.bias != kAbsent) scores = r.plus(scores, call.bias);
  if (!call.causal) return scores;
  const ValueId hidden = r.expand(r.number_like(kUnseen, q), r.shape(scores, -2));
  return r.plus(scores, r.add<ops::Triangle>({hidden, r.index(1)}, /*keep_upper=*/true));
}

ValueId largest_scores(Recorder& r, ValueId scores) {
  return r.reduce(ops::Reduce::Kind::kMax, scores, {-1}, /*keep_dims=*/true);
}

ValueId attention_weights(Recorder& r, const AttentionCall& call) {
  const ValueId scores = attention_scores(r, call);
  ValueId weights = formats::softmax(r, scores, -1, /*logarithm=*/false);
  if (call.blind == Blind::kZero) {
    const ValueId blind = r.equal(largest_scores(r, scores), r.number_like(kUnseen, scores));
    weights = r.where(blind, r.number_like(0, scores), weights);
  }
  if (call.dropout == 0) return weights;
  return r.value(invoke(r, "aten::dropout", {r.tensor(weights), call.dropout, true}));
}

ValueId weigh_values(Recorder& r, const AttentionCall& call, ValueId weights) {
  return r.matmul(weights, repeat_shared_heads(r, call.values, call.queries));
}

ValueId attention_result(Recorder& r, const AttentionCall& call) {
  const bool grouped_alike = r.rank(call.keys) < 3 || r.rank(call.values) < 3 ||
                             r.sym_size(call.keys, -3) == r.sym_size(call.values, -3);
  if (r.dtype(call.queries) != DType::kFloat32 || call.dropout != 0 || !grouped_alike)
    return weigh_values(r, call, attention_weights(r, call));
  auto op = std::make_unique<ops::Attention>();
  if (call.scale) op->scale = static_cast<float>(*call.scale);
  op->blind = call.blind;
  const ValueId offset = call.causal ? r.ints({0}) : kAbsent;
  return r.add(std::move(op), {call.queries, call.keys, call.values, call.bias, offset}, 1)[0];
}

struct AttentionOptions {
  IValue mask;
  IValue dropout;
  IValue causal;
  IValue scale;
};

// The arguments begin with the queries, the keys and the values.
AttentionCall scaled_attention_call(Recorder& r, Arguments a, const AttentionOptions& options) {
  const DType dtype = a[0].to_tensor()->dtype();
  require_floating(dtype);
  expect_one_dtype(a[0].to_tensor(), {a[1], a[2]});
  for (const IValue& operand : a.first(3)) {
    expect_rank_from(operand.to_tensor(), 2, "[...,tokens,size]");
  }
  AttentionCall call{.queries = r.value(a[0]),
                     .keys = r.value(a[1]),
                     .values = r.value(a[2]),
                     .causal = options.causal.to_bool(),
                     .dropout = options.dropout.to_double()};
  if (!options.scale.is_none()) call.scale = options.scale.to_double();
  if (options.mask.is_none()) return call;
  const ValueId mask = r.value(options.mask);
  const bool flags = r.dtype(mask) == DType::kBool;
  if (!flags) require_floating(r.dtype(mask), "a mask that is not bool");
  call.bias = flags ? formats::bias_from_flags(r, mask, dtype) : r.cast(mask, dtype);
  return call;
}

IValue scaled_attention(Recorder& r, Arguments a) {
  const ValueId result = attention_result(r, scaled_attention_call(r, a, {a[3], a[4], a[5], a[6]}));
  const TensorRef& queries = a[0].to_tensor();
  return queries->rank() == 4 ? r.tensor_like(result, queries) : r.tensor(result);
}

IValue attention_with_weights(Recorder& r, Arguments a) {
  if (!a[6].is_none()) fail(ErrorKind::kUnsupported, "it is not supported with a dropout_mask.");
  AttentionCall call = scaled_attention_call(r, a, {a[3], a[4], a[5], a[7]});
  // This spelling adds even a bool mask as numbers.
  if (!a[3].is_none()) call.bias = r.cast(r.value(a[3]), r.dtype(call.queries));
  const ValueId weights = attention_weights(r, call);
  const ValueId result =
      call.dropout == 0 ? attention_result(r, call) : weigh_values(r, call, weights);
  return IValue::tuple({r.tensor(result), r.tensor(weights)});
}

IValue attention_with_logarithms(Recorder& r, Arguments a) {
  const IValue result = invoke(r, "aten::scaled_dot_product_attention",
                               {a[0], a[1], a[2], a[5], a[3], a[4]}, {{"scale", a[6]}});
  const auto wide = [&](const IValue& tensor) { return r.tensor(r.widen(r.value(tensor))); };
  const IValue operands[] = {wide(a[0]), wide(a[1]), wide(a[2])};
  const ValueId scores =
      attention_scores(r, scaled_attention_call(r, operands, {a[5], a[3], a[4], a[6]}));
  const ValueId sums = r.value(invoke(r, "aten::logsumexp", {r.tensor(scores), Dims{-1}}));
  const ValueId blind = r.equal(sums, r.number_like(kUnseen, sums));
  return IValue::tuple({result, r.tensor(r.where(blind, r.number_like(0, sums), sums))});
}

// nn.TransformerEncoder turns a padded batch into a nested tensor, runs its layers, and pads the
// result. Here that is an object which only the rows below take: the padded batch, with flags.
struct NestedBatch {
  static constexpr std::string_view kType = "NestedTensor";

  static NestedBatch of(const IValue& nested) {
    const Object& object = *nested.to_object();
    const IValue* padded = object.find("padded");
    const IValue* present = object.find("present");
    if (object.type != kType || padded == nullptr || present == nullptr)
      fail(ErrorKind::kBadInput, "it takes a tensor, but is given {}.", quote(object.type));
    return {padded->to_tensor(), present->to_tensor()};
  }
  IValue object() const {
    return std::make_shared<Object>(
        std::string(kType),
        std::vector<Object::Attribute>{{"padded", padded}, {"present", present}});
  }
  ValueId filled_with(Recorder& r, double filler) const {
    return r.where(r.unsqueeze(r.value(present), {2}), r.value(padded),
                   r.number(filler, padded->dtype()));
  }

  TensorRef padded;   // [batch, tokens, features]
  TensorRef present;  // [batch, tokens]
};

ValueId flags_in_rows(Recorder& r, ValueId flags) {
  return r.reduce(ops::Reduce::Kind::kSum, r.cast(flags, DType::kInt64), {1}, /*keep_dims=*/true);
}

// As many flags as each row of the mask has, but at its start.
ValueId left_aligned(Recorder& r, Arguments a) {
  expect_rank(a[0].to_tensor(), 3, "[batch,tokens,features]");
  const Dims& shape = a[0].to_tensor()->shape_hint();
  const TensorRef& mask = a[1].to_tensor();
  if (mask->dtype() != DType::kBool || mask->shape_hint() != Dims{shape[0], shape[1]}) {
    fail(ErrorKind::kBadInput, "its mask is {} {}, but must be bool [{},{}].",
         dtype_name(mask->dtype()), to_string(mask->shape_hint()), shape[0], shape[1]);
  }
  const ValueId places = r.range(r.index_of(r.sym_size(mask, 1)));
  return r.less(places, flags_in_rows(r, r.value(mask)));
}

IValue is_left_aligned(Recorder& r, Arguments a) {
  const ValueId moved = r.binary(ops::Binary::Kind::kXor, left_aligned(r, a), r.value(a[1]));
  const ValueId count = r.reduce(ops::Reduce::Kind::kSum, r.cast(moved, DType::kInt64), {}, false);
  return r.read_int(r.equal(count, r.index(0))) != 0;
}

IValue nest_batch(Recorder& r, Arguments a) {
  if (a[2].to_bool() && !is_left_aligned(r, a).to_bool())
    fail(ErrorKind::kBadInput, "its mask must have all the padding at the end of each row.");
  NestedBatch nested{a[0].to_tensor(), r.tensor(left_aligned(r, a))};
  // Whatever the padding held must not reach the other tokens, as a NaN would.
  nested.padded = r.tensor(nested.filled_with(r, 0));
  return nested.object();
}

IValue pad_nested_batch(Recorder& r, Arguments a) {
  const NestedBatch nested = NestedBatch::of(a[0]);
  const ValueId filled = nested.filled_with(r, a[1].to_double());
  if (!a[2].is_none()) {
    if (a[2].to_sizes() == r.sym_sizes(filled)) return r.tensor(filled);
    fail(ErrorKind::kUnsupported, "it can restore only the shape that the batch had, {}.",
         to_string(nested.padded->shape_hint()));
  }
  const ValueId lengths = flags_in_rows(r, r.value(nested.present));
  const SymInt longest = r.read_int(r.reduce(ops::Reduce::Kind::kMax, lengths, {}, false));
  return r.tensor(r.slice(filled, 1, r.ints({0}), r.list_of({longest})));
}

IValue ask_padded(Recorder& r, std::string_view question, const IValue& nested) {
  return invoke(r, question, {NestedBatch::of(nested).padded});
}

// The fused layers hide a key wherever their mask is not 0, whatever its type.
ValueId fused_layer_bias(Recorder& r, const IValue& mask, const IValue& mask_type, DType dtype) {
  constexpr int64_t kForEachQuery = 0;
  if (mask.is_none()) return kAbsent;
  ValueId hidden = r.cast(r.value(mask), DType::kBool);
  if (r.rank(hidden) == 2 && (mask_type.is_none() || mask_type.to_int() != kForEachQuery))
    hidden = r.unsqueeze(hidden, {1, 2});
  return r.where(hidden, r.number(kUnseen, dtype), r.number(0, dtype));
}

// `layer` is the width, the count of heads, and the inner and the outer weight and bias.
// The call's operands are [batch, tokens, width] at first, and split into heads afterwards.
ValueId multi_head_attention(Recorder& r, AttentionCall& call, Arguments layer) {
  const int64_t width = layer[0].to_int();
  const int64_t heads = layer[1].to_int();
  const Dims& inner = layer[2].to_tensor()->shape_hint();
  if (heads < 1 || inner.size() != 2 || inner[1] != width || inner[0] != 3 * width ||
      width % heads != 0 || layer[3].to_tensor()->shape_hint() != Dims{inner[0]}) {
    fail(ErrorKind::kBadInput, "weights of shape {} do not make {} heads of {} features in all.",
         to_string(inner), heads, width);
  }
  int64_t first = 0;
  for (ValueId* operand : {&call.queries, &call.keys, &call.values}) {
    if (r.rank(*operand) != 3) expect_rank(r.tensor(*operand), 3, "[batch,tokens,features]");
    const auto share = [&](const IValue& all) {
      return r.value(slice(r, all.to_tensor(), 0, first, first + width));
    };
    const ValueId mapped = linear_map(r, *operand, share(layer[2]), share(layer[3]));
    const ValueId split =
        r.list_of({r.sym_size(mapped, 0), r.sym_size(mapped, 1), heads, width / heads});
    *operand = r.transpose(r.reshape(mapped, split), {0, 2, 1, 3});
    first += width;
  }
  const ValueId attended = r.transpose(attention_result(r, call), {0, 2, 1, 3});
  const ValueId joined =
      r.reshape(attended, r.list_of({r.sym_size(attended, 0), r.sym_size(attended, 1), width}));
  return linear_map(r, joined, r.value(layer[4]), r.value(layer[5]));
}

IValue fused_attention_layer(Recorder& r, Arguments a) {
  const TensorRef& queries = a[0].to_tensor();
  require_floating(queries->dtype());
  expect_one_dtype(queries, {a[1], a[2], a[5], a[6], a[7], a[8]});
  AttentionCall call{.queries = r.value(queries),
                     .keys = r.value(a[1]),
                     .values = r.value(a[2]),
                     .bias = fused_layer_bias(r, a[9], a[12], queries->dtype()),
                     .blind = Blind::kNan};
  const TensorRef result = r.tensor(multi_head_attention(r, call, a.subspan(3, 6)));
  if (!a[10].to_bool()) return IValue::tuple({result, {}});
  ValueId weights = attention_weights(r, call);
  if (a[11].to_bool()) weights = r.reduce(ops::Reduce::Kind::kMean, weights, {1}, false);
  return IValue::tuple({result, r.tensor(weights)});
}

// `a` is the arguments of _transformer_encoder_layer_fwd.
ValueId encode_tokens(Recorder& r, ValueId x, Arguments a, ValueId bias, Blind blind) {
  const bool norm_first = a[8].to_bool();
  const auto with_residual = [&](size_t norm, const auto& branch) {
    const auto normalised = [&](ValueId value) {
      return r.value(invoke(r, "aten::layer_norm",
                            {r.tensor(value), Dims{a[1].to_int()}, a[norm], a[norm + 1], a[9]}));
    };
    const ValueId sum = r.plus(branch(norm_first ? normalised(x) : x), x);
    x = norm_first ? sum : normalised(sum);
  };
  with_residual(10, [&](ValueId input) {
    AttentionCall call{
        .queries = input, .keys = input, .values = input, .bias = bias, .blind = blind};
    return multi_head_attention(r, call, a.subspan(1, 6));
  });
  with_residual(12, [&](ValueId input) {
    const IValue wide = invoke(r, "aten::linear", {r.tensor(input), a[14], a[15]});
    const IValue active = invoke(r, a[7].to_bool() ? "aten::gelu" : "aten::relu", {wide});
    return r.value(invoke(r, "aten::linear", {active, a[16], a[17]}));
  });
  return x;
}

IValue encoder_layer(Recorder& r, Arguments a) {
  const TensorRef& input = a[0].to_tensor();
  require_floating(input->dtype());
  expect_one_dtype(input, {a[3], a[4], a[5], a[6]});
  const ValueId bias = fused_layer_bias(r, a[18], a[19], input->dtype());
  return r.tensor(encode_tokens(r, r.value(input), a, bias, Blind::kNan));
}

IValue nested_encoder_layer(Recorder& r, Arguments a) {
  NestedBatch nested = NestedBatch::of(a[0]);
  const DType dtype = nested.padded->dtype();
  require_floating(dtype);
  if (!a[18].is_none()) fail(ErrorKind::kBadInput, "a nested tensor takes no mask.");
  const ValueId x = r.widen(r.value(nested.padded));
  const ValueId bias =
      formats::bias_from_flags(r, r.unsqueeze(r.value(nested.present), {1, 2}), r.dtype(x));
  nested.padded = r.tensor(r.cast(encode_tokens(r, x, a, bias, Blind::kZero), dtype));
  return nested.object();
}

IValue any_encoder_layer(Recorder& r, Arguments a) {
  return a[0].is<ObjectRef>() ? nested_encoder_layer(r, a) : encoder_layer(r, a);
}

constexpr Row kAttentionRows[] = {
    {"scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, "
     "float dropout_p=0, bool is_causal=False, *, float? scale=None, bool enable_gqa=False)",
     scaled_attention, Row::kWidens},
    {"_scaled_dot_product_attention_math(Tensor query, Tensor key, Tensor value, "
     "Tensor? attn_mask=None, float dropout_p=0, bool is_causal=False, Tensor? dropout_mask=None, "
     "*, float? scale=None, bool enable_gqa=False)",
     attention_with_weights, Row::kWidens},
    {"_scaled_dot_product_flash_attention_for_cpu(Tensor query, Tensor key, Tensor value, "
     "float dropout_p=0, bool is_causal=False, *, Tensor? attn_mask=None, float? scale=None)",
     attention_with_logarithms},
    {"_native_multi_head_attention(Tensor query, Tensor key, Tensor value, int embed_dim, "
     "int num_head, Tensor qkv_weight, Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, "
     "Tensor? mask=None, bool need_weights=True, bool average_attn_weights=True, "
     "int? mask_type=None)",
     fused_attention_layer, Row::kWidens},
    {"_transformer_encoder_layer_fwd(Any src, int embed_dim, int num_heads, Tensor qkv_weight, "
     "Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, bool use_gelu, bool norm_first, "
     "float eps, Tensor norm_weight_1, Tensor norm_bias_1, Tensor norm_weight_2, "
     "Tensor norm_bias_2, Tensor ffn_weight_1, Tensor ffn_bias_1, Tensor ffn_weight_2, "
     "Tensor ffn_bias_2, Tensor? mask=None, int? mask_type=None)",
     any_encoder_layer, Row::kWidens},
    {"_nested_tensor_from_mask_left_aligned(Tensor t, Tensor mask)", is_left_aligned},
    {"_nested_tensor_from_mask(Tensor t, Tensor mask, bool mask_check=True)", nest_batch},
    {"to_padded_tensor|nested_to_padded_tensor(Object self, float padding, "
     "int[]? output_size=None)",
     pad_nested_batch},
    {"prim::is_nested(Object a)",
     [](Recorder&, Arguments a) -> IValue { return a[0].to_object()->type == NestedBatch::kType; }},
    {"dim(Object self)", [](Recorder& r, Arguments a) { return ask_padded(r, "aten::dim", a[0]); }},
    {"prim::dtype(Object a)",
     [](Recorder& r, Arguments a) { return ask_padded(r, "prim::dtype", a[0]); }},
    {"prim::device(Object a)",
     [](Recorder& r, Arguments a) { return ask_padded(r, "prim::device", a[0]); }},
    {"prim::requires_grad(Object a)",
     [](Recorder& r, Arguments a) { return ask_padded(r, "prim::requires_grad", a[0]); }},
};

}  // namespace

Table attention_table() { return kAttentionRows; }

}  // namespace rush::torch
