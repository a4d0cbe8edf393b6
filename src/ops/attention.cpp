#include "ops/attention.h"

namespace rush::ops {

DType Attention::result_dtype(std::span<const DType> inputs) const {
  return float32_only(inputs.first(std::min(inputs.size(), kCausalOffset)));
}

std::vector<Dims> Attention::infer(const Inputs& /*inputs*/) const {
  fail(ErrorKind::kUnsupported, "attention has no kernel.");
}

void Attention::plan(StepBuilder& /*builder*/) const {}

}  // namespace rush::ops
