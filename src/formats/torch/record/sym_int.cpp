#include "formats/torch/record/sym_int.h"

#include "formats/torch/record/formulas.h"

namespace rush::torch {

using StepKind = Formulas::Step::Kind;

int64_t SymInt::get() const { return Formulas::fix(*this); }
bool SymInt::is_constant() const { return Formulas::is_fixed(*this); }

SymInt operator+(const SymInt& a, const SymInt& b) {
  return Formulas::combine(StepKind::kAdd, a, b);
}

SymInt operator-(const SymInt& a, const SymInt& b) {
  return Formulas::combine(StepKind::kSubtract, a, b);
}

SymInt operator*(const SymInt& a, const SymInt& b) {
  return Formulas::combine(StepKind::kMultiply, a, b);
}

bool operator==(const SymInt& a, const SymInt& b) { return Formulas::test(StepKind::kEqual, a, b); }
bool operator<(const SymInt& a, const SymInt& b) { return Formulas::test(StepKind::kLess, a, b); }

SymInt floor_divide(const SymInt& a, const SymInt& b) {
  return Formulas::combine(StepKind::kFloorDivide, a, b);
}

SymInt modulo(const SymInt& a, const SymInt& b) {
  return Formulas::combine(StepKind::kModulo, a, b);
}
SymInt sym_min(const SymInt& a, const SymInt& b) { return Formulas::combine(StepKind::kMin, a, b); }
SymInt sym_max(const SymInt& a, const SymInt& b) { return Formulas::combine(StepKind::kMax, a, b); }

SymInt product(const Sizes& sizes) {
  SymInt total = 1;
  for (const SymInt& size : sizes) total = total * size;
  return total;
}

}  // namespace rush::torch
