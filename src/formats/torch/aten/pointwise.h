#pragma once

#include "formats/torch/aten/call.h"
#include "formats/torch/aten/promotion.h"
#include "formats/torch/aten/term.h"

namespace rush::torch {

// The operands of an element-wise operator, brought to one type. float16 and bfloat16 are computed
// in float32 and rounded once. It refers to the operands, which must outlive it.
class Pointwise {
 public:
  Pointwise(Recorder& r, Arguments operands, DType dtype)
      : recorder_(r), operands_(operands), dtype_(dtype) {}
  // In their result_type.
  Pointwise(Recorder& r, Arguments operands) : Pointwise(r, operands, result_type(operands)) {}
  // The same, but integers and bools become float32.
  static Pointwise in_reals(Recorder& r, Arguments operands);
  // The same, but integers and bools are refused.
  static Pointwise of_floats(Recorder& r, Arguments operands);

  DType dtype() const { return dtype_; }
  Term operator[](size_t index) const;
  // A number, or a tensor without axes, keeps the digits that a half type lacks.
  Term unrounded(size_t index) const;
  // For a step after which PyTorch rounds too.
  Term rounded(const Term& x) const { return x.as(dtype_).widened(); }
  // A tensor of that type, or of bools, whose axes lie as the operands' do.
  IValue result(const Term& elements) const;

 private:
  Recorder& recorder_;
  Arguments operands_;
  DType dtype_;
};

// For an in-place operator whose name or parameters do not follow from another's.
template <Recorder::Lowering Lower>
IValue in_place(Recorder& r, Arguments arguments) {
  write_result(r, arguments[0].to_tensor(), r.value(Lower(r, arguments)));
  return arguments[0];
}

// From `start` at a weight of 0 to exactly `end` at 1.
Term interpolated(const Term& start, const Term& end, const Term& weight);

}  // namespace rush::torch
