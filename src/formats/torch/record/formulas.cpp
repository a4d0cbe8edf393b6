#include "formats/torch/record/formulas.h"

#include <algorithm>
#include <utility>

namespace rush::torch {
namespace {

using FormulaKind = Formulas::Step::Kind;

// Past this a plan would spend more on formulas than a new recording costs.
constexpr size_t kMostSteps = size_t{1} << 16U;

}  // namespace

SymInt Formulas::size(ValueId value, size_t axis, int64_t hint) {
  return add({FormulaKind::kSize, value, static_cast<int64_t>(axis)}, hint);
}

SymInt Formulas::element(ValueId value, int64_t hint) {
  return add({FormulaKind::kElement, value}, hint);
}

SymInt Formulas::add(const Step& step, int64_t hint) {
  const auto [place, is_new] =
      places_.try_emplace({step.kind, step.a, step.b}, static_cast<int32_t>(steps_.size()));
  if (is_new) {
    steps_.push_back(step);
    fixed_.push_back(false);
    if (step.kind >= FormulaKind::kEqual) assumptions_.push_back(place->second);
    if (steps_.size() > kMostSteps) pin();
  }
  SymInt number(hint);
  number.formulas_ = this;
  number.formula_ = place->second;
  return number;
}

int32_t Formulas::place_of(const SymInt& number) {
  return is_fixed(number) ? add({FormulaKind::kConstant, number.hint()}, 0).formula_
                          : number.formula_;
}

bool Formulas::is_fixed(const SymInt& number) {
  const Formulas* formulas = number.formulas_;
  return formulas == nullptr || formulas->pinned_ || formulas->fixed_[number.formula_];
}

SymInt Formulas::combine(Step::Kind kind, const SymInt& a, const SymInt& b) {
  const int64_t hint = ops::SizeProgram::apply(kind, a.hint(), b.hint());
  if (is_fixed(a) && is_fixed(b)) return hint;
  Formulas& formulas = *(is_fixed(a) ? b : a).formulas_;
  return formulas.add({kind, formulas.place_of(a), formulas.place_of(b)}, hint);
}

bool Formulas::test(Step::Kind kind, const SymInt& a, const SymInt& b) {
  const bool holds = ops::SizeProgram::apply(kind, a.hint(), b.hint()) != 0;
  if (a.formulas_ == b.formulas_ && a.formula_ == b.formula_) return holds;
  const Step::Kind opposite =
      kind == FormulaKind::kEqual ? FormulaKind::kUnequal : FormulaKind::kNotLess;
  combine(holds ? kind : opposite, a, b);
  if (holds && kind == FormulaKind::kEqual && is_fixed(a) != is_fixed(b)) {
    const SymInt& free = is_fixed(a) ? b : a;
    free.formulas_->fixed_[free.formula_] = true;
  }
  return holds;
}

int64_t Formulas::fix(const SymInt& number) {
  if (!is_fixed(number)) test(FormulaKind::kEqual, number, number.hint());
  return number.hint();
}

Formulas::Program Formulas::program_for(std::span<const SymInt> numbers) {
  std::vector<int32_t> roots;
  roots.reserve(numbers.size());
  for (const SymInt& number : numbers) roots.push_back(place_of(number));
  return extract(roots);
}

Formulas::Program Formulas::checking_program() const {
  if (pinned_ || assumptions_.empty()) return {};
  Program program = extract(assumptions_);
  program.op->results.clear();
  return program;
}

Formulas::Program Formulas::extract(std::span<const int32_t> roots) const {
  // Each step that the roots need, with its place in the program.
  std::map<int64_t, int64_t> taken;
  std::vector<int64_t> open(roots.begin(), roots.end());
  while (!open.empty()) {
    const int64_t index = open.back();
    open.pop_back();
    if (taken.emplace(index, 0).second && steps_[index].kind >= FormulaKind::kAdd)
      open.insert(open.end(), {steps_[index].a, steps_[index].b});
  }
  Program program{std::make_unique<ops::SizeProgram>()};
  ops::SizeProgram& op = *program.op;
  for (auto& [index, place] : taken) {
    Step step = steps_[index];
    if (step.kind >= FormulaKind::kAdd) {
      step = {step.kind, taken.at(step.a), taken.at(step.b)};
    } else if (step.kind != FormulaKind::kConstant) {
      program.inputs.push_back(static_cast<ValueId>(std::exchange(step.a, std::ssize(op.uses))));
      op.uses.push_back(step.kind == FormulaKind::kSize ? ops::Use::kShapeOnly
                                                        : ops::Use::kPlanning);
    }
    place = std::ssize(op.steps);
    op.steps.push_back(step);
  }
  for (const int32_t root : roots) op.results.push_back(taken.at(root));
  return program;
}

}  // namespace rush::torch
