#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "formats/torch/record/recorder.h"
#include "ops/math_function.h"

namespace rush::torch {

// A recorded value with operators, so that a formula reads as one: `(x == 0.).choose(1., y / x)`.
// Nothing is promoted: both sides of an operator have one type, which a plain number adopts.
class Term {
 public:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  Term(Recorder& r, ValueId value) : recorder_(&r), value_(value) {}
  Term(Recorder& r, const IValue& tensor) : Term(r, r.value(tensor.to_tensor())) {}
  // Only as the partner of a value.
  Term(double number) : number_(number) {}  // NOLINT(google-explicit-constructor)
  // A ValueId must not pass for a number.
  Term(ValueId value) = delete;  // NOLINT(google-explicit-constructor)

  Recorder& recorder() const { return *recorder_; }
  ValueId id() const { return value_; }
  DType dtype() const { return recorder_->dtype(value_); }
  size_t rank() const { return recorder_->rank(value_); }
  SymInt size(int64_t axis) const { return recorder_->sym_size(value_, axis); }
  Sizes sizes() const { return recorder_->sym_sizes(value_); }
  // A new tensor with these elements.
  TensorRef tensor() const { return recorder_->tensor(value_); }

  // As Tensor.to converts.
  Term as(DType to) const;
  Term widened() const { return sibling(recorder_->widen(value_)); }
  // A number, or a tensor's elements, in this one's type.
  Term like(const IValue& operand) const;
  // This one's shape, full of a number.
  Term filled(const Term& number) const;
  Term reshaped(const Sizes& sizes) const;
  Term expanded(const Sizes& sizes) const;
  Term flat() const { return reshaped({-1}); }
  // Bounds may count from the end, and are clamped.
  Term cropped(int64_t axis, int64_t first, int64_t end = formats::Composer::kEnd) const {
    return sibling(recorder_->crop(value_, axis, first, end));
  }

  Term apply(ops::Unary::Kind kind) const { return sibling(recorder_->unary(kind, value_)); }
  Term apply(kernels::Function function, float alpha = 0, float beta = 0) const;
  Term apply(ops::MathFunction::Kind kind) const;
  Term apply(ops::Binary::Kind kind, const Term& other) const;
  Term apply(ops::MathFunction::Kind kind, const Term& other) const;

  Term abs() const { return apply(ops::Unary::Kind::kAbs); }
  Term exp() const { return apply(kernels::Function::kExp); }
  Term log() const { return apply(ops::Unary::Kind::kLog); }
  Term sqrt() const { return apply(kernels::Function::kSqrt); }
  Term floor() const { return apply(ops::Unary::Kind::kFloor); }
  Term power(const Term& exponent) const { return apply(ops::Binary::Kind::kPower, exponent); }
  // NaN on either side gives NaN.
  Term at_least(const Term& bound) const;
  Term at_most(const Term& bound) const;
  // Of any type.
  Term is_nan() const;
  Term is_finite() const;

  // Of a condition. One of the two must be a value.
  Term choose(const Term& yes, const Term& no) const;
  // The same elements, but a run fails with kBadInput unless the condition is true everywhere.
  Term provided(const Term& condition, std::string complaint) const;

  // On bools, + is or and * is and.
  friend Term operator+(const Term& a, const Term& b);
  friend Term operator-(const Term& a, const Term& b);
  friend Term operator*(const Term& a, const Term& b);
  friend Term operator/(const Term& a, const Term& b);
  Term operator-() const { return apply(ops::Unary::Kind::kNegate); }
  // On bools or integers.
  friend Term operator&(const Term& a, const Term& b);
  friend Term operator|(const Term& a, const Term& b);
  friend Term operator^(const Term& a, const Term& b);
  Term operator~() const { return *this ^ -1.; }

  friend Term operator==(const Term& a, const Term& b);
  friend Term operator!=(const Term& a, const Term& b) { return ~(a == b); }
  friend Term operator<(const Term& a, const Term& b);
  friend Term operator<=(const Term& a, const Term& b);
  friend Term operator>(const Term& a, const Term& b) { return b < a; }
  friend Term operator>=(const Term& a, const Term& b) { return b <= a; }

 private:
  Term sibling(ValueId value) const { return {*recorder_, value}; }
  // This one's value; of a plain number, one in the partner's type.
  ValueId beside(const Term& partner) const;
  static Term combine(const Term& a, const Term& b, ops::Binary::Kind on_numbers,
                      ops::Binary::Kind on_bools);

  Recorder* recorder_ = nullptr;
  ValueId value_ = kAbsent;
  double number_ = 0;
};

}  // namespace rush::torch
