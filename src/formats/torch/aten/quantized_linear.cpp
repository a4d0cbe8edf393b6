#include "formats/torch/aten/quantized_linear.h"

#include "formats/torch/aten/layer_parts.h"
#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/quantization.h"
#include "formats/torch/aten/term.h"

namespace rush::torch {
namespace {

ValueId saturated_half(Recorder& r, ValueId weights, int64_t /*setting*/) {
  const double largest = largest_finite(DType::kFloat16);
  return Term(r, weights).widened().at_least(-largest).at_most(largest).as(DType::kFloat16).id();
}

// The codes are transposed, which costs nothing, and not what they stand for.
ValueId weights_by_input(Recorder& r, const PackedLinear& packed) {
  if (packed.is_half())
    return r.widen_layer_weights(
        r.swap_last_two(r.value(half_weights(r, packed.weight.to_tensor()))));
  const Quantized& weight = packed.weight.to_quantized();
  Coding coding = Coding::of(weight);
  if (!coding.granularity.whole) coding.granularity.axis = 1 - coding.granularity.axis;
  return decode(r, r.swap_last_two(r.value(weight.codes())), coding);
}

}  // namespace

QuantizedLinear::QuantizedLinear(Recorder& r, const PackedLinear& packed)
    : r_(r),
      half_(packed.is_half()),
      weights_(weights_by_input(r, packed)),
      bias_(r.value(packed.bias)) {}

TensorRef QuantizedLinear::operator()(const TensorRef& real) const {
  expect_one_dtype(r_.tensor(weights_), {real});
  const ValueId sums = r_.matmul(r_.value(real), weights_);
  return r_.tensor(bias_ == kAbsent ? sums : r_.plus(sums, bias_));
}

TensorRef QuantizedLinear::dynamic(const TensorRef& real, bool reduce_range) const {
  return (*this)(half_ ? real : dynamically_rounded(r_, real, reduce_range));
}

TensorRef half_weights(Recorder& r, const TensorRef& weights) {
  return weights->dtype() == DType::kFloat16 ? weights : derived(r, saturated_half, weights);
}

}  // namespace rush::torch
