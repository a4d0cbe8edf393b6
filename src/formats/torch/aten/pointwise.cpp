#include "formats/torch/aten/pointwise.h"

namespace rush::torch {

Pointwise Pointwise::in_reals(Recorder& r, Arguments operands) {
  return {r, operands, floating_type(result_type(operands))};
}

Pointwise Pointwise::of_floats(Recorder& r, Arguments operands) {
  const Pointwise x(r, operands);
  require_floating(x.dtype());
  return x;
}

Term Pointwise::operator[](size_t index) const {
  return Term(recorder_, operand_as(recorder_, operands_[index], dtype_)).widened();
}

Term Pointwise::unrounded(size_t index) const {
  const IValue& operand = operands_[index];
  if (!operand.is_number() && operand.to_tensor()->rank() > 0) return (*this)[index];
  return {recorder_, operand_as(recorder_, operand, working_type(dtype_))};
}

IValue Pointwise::result(const Term& elements) const {
  const ValueId value = (elements.dtype() == DType::kBool ? elements : elements.as(dtype_)).id();
  const TensorRef* largest = nullptr;
  for (const IValue& operand : operands_) {
    const auto* tensor = operand.as<TensorRef>();
    if (tensor == nullptr || (*tensor)->rank() != elements.rank()) continue;
    if (largest == nullptr ||
        element_count((*tensor)->shape_hint()) > element_count((*largest)->shape_hint()))
      largest = tensor;
  }
  return largest != nullptr ? recorder_.tensor_like(value, *largest) : recorder_.tensor(value);
}

Term interpolated(const Term& start, const Term& end, const Term& weight) {
  const Term near_start = weight.abs() < 0.5;
  return near_start.choose(start, end) + near_start.choose(weight, weight - 1.) * (end - start);
}

}  // namespace rush::torch
