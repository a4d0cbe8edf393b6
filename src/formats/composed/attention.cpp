#include "formats/composed/attention.h"

#include <limits>

#include "formats/composed/norms.h"
#include "ops/attention.h"
#include "ops/signal.h"

namespace rush::formats {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

// Multiplies each head of `a` by the head of `b` that its group shares.
ValueId multiply_heads(Composer& c, ValueId a, ValueId b) {
  const ValueId groups = c.concat({c.size(a, 0), c.size(b, 1), c.ints({-1}), c.shape(a, 2)});
  const ValueId product = c.matmul(c.reshape(a, groups), c.unsqueeze(b, {2}));
  return c.reshape(product, c.concat({c.shape(a, 0, 3), c.size(b, 3)}));
}

ValueId scaled_queries(Composer& c, const AttentionForm& form) {
  if (form.scale) return c.times(form.queries, c.number_like(*form.scale, form.queries));
  const ValueId size = c.cast(c.size(form.queries, 3), c.dtype(form.queries));
  return c.over(form.queries, c.activate(size, {kernels::Function::kSqrt}));
}

}  // namespace

ValueId attend(Composer& c, const AttentionForm& form) {
  if (c.dtype(form.queries) != DType::kFloat32) return attend_in_stages(c, form).result;
  auto op = std::make_unique<ops::Attention>();
  op->scale = form.scale;
  op->soft_cap = form.soft_cap;
  op->blind = ops::Attention::Blind::kZero;
  return c.add(std::move(op), {form.queries, form.keys, form.values, form.bias, form.causal_offset},
               1)[0];
}

AttentionStages attend_in_stages(Composer& c, const AttentionForm& form) {
  const auto number = [&](double value) { return c.number_like(value, form.queries); };
  AttentionStages stages{};
  stages.products = multiply_heads(c, scaled_queries(c, form), c.swap_last_two(form.keys));
  stages.capped = stages.products;
  if (form.soft_cap != 0) {
    const ValueId cap = number(form.soft_cap);
    stages.capped =
        c.times(c.activate(c.over(stages.products, cap), {kernels::Function::kTanh}), cap);
  }
  AttentionForm masked = form;
  if (form.causal_offset != kAbsent) limit_reach(c, masked, form.causal_offset, {.ahead = 0});
  stages.biased = masked.bias != kAbsent ? c.plus(stages.capped, masked.bias) : stages.capped;
  const ValueId best = c.reduce(ops::Reduce::Kind::kMax, stages.biased, {-1}, /*keep_dims=*/true);
  stages.weights = c.where(c.equal(best, number(kHidden)), number(0),
                           softmax(c, stages.biased, -1, /*logarithm=*/false));
  stages.result = multiply_heads(c, stages.weights, form.values);
  return stages;
}

ValueId bias_from_flags(Composer& c, ValueId seen, DType dtype) {
  return c.where(seen, c.number(0, dtype), c.number(kHidden, dtype));
}

void add_bias(Composer& c, AttentionForm& form, ValueId bias) {
  if (bias != kAbsent) form.bias = form.bias != kAbsent ? c.plus(form.bias, bias) : bias;
}

// The bias depends on a key's distance from the query alone, so its rows are overlapping views of
// one list of distances.
void limit_reach(Composer& c, AttentionForm& form, ValueId offsets, const Reach& reach) {
  using Kind = ops::Binary::Kind;
  const ValueId queries = c.size(form.queries, 2);
  const ValueId keys = c.size(form.keys, 2);
  const ValueId distances =
      c.minus(c.range(c.plus(queries, keys)), c.unsqueeze(c.plus(offsets, queries), {1, 2}));
  const ValueId first = c.index(reach.back == Reach::kUnbounded ? -Composer::kEnd : -reach.back);
  const ValueId last = c.index(reach.ahead == Reach::kUnbounded ? Composer::kEnd : reach.ahead);
  const ValueId seen = c.binary(Kind::kAnd, c.binary(Kind::kLessOrEqual, first, distances),
                                c.binary(Kind::kLessOrEqual, distances, last));
  const ValueId list = bias_from_flags(c, seen, c.dtype(form.queries));
  const ValueId rows = c.add<ops::Frames>({list, keys, c.index(1)}, -1);
  add_bias(c, form, c.crop(rows, -2, -1, 0, -1));
}

ValueId rotate(Composer& c, ValueId heads, const Rotation& rotation) {
  const ValueId turning = c.slice(heads, 3, c.ints({0}), rotation.width);
  const ValueId half = c.over(rotation.width, c.index(2));
  const int64_t pair_axis = rotation.interleaved ? 4 : 3;
  const ValueId two = c.ints({2});
  const ValueId paired =
      c.reshape(turning, rotation.interleaved ? c.concat({c.shape(heads, 0, 3), half, two})
                                              : c.concat({c.shape(heads, 0, 3), two, half}));
  const std::vector<ValueId> parts = c.split(paired, pair_axis, 2);
  const ValueId cosines = c.unsqueeze(rotation.cosines, {1, pair_axis});
  const ValueId sines = c.unsqueeze(rotation.sines, {1, pair_axis});
  const ValueId turned = c.concat({c.minus(c.times(parts[0], cosines), c.times(parts[1], sines)),
                                   c.plus(c.times(parts[1], cosines), c.times(parts[0], sines))},
                                  pair_axis);
  return c.concat({c.reshape(turned, c.shape(turning)),
                   c.slice(heads, 3, rotation.width, c.ints({Composer::kEnd}))},
                  3);
}

}  // namespace rush::formats
