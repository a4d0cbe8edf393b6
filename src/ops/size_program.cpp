#include "ops/size_program.h"

#include <algorithm>

namespace rush::ops {
namespace {

int64_t floored_modulo(int64_t a, int64_t b) {
  if (b == 0) fail(ErrorKind::kBadInput, "it divides an int by zero.");
  const int64_t rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t floored_quotient(int64_t a, int64_t b) {
  const bool exact = floored_modulo(a, b) == 0;
  if (b == -1) return static_cast<int64_t>(0 - static_cast<uint64_t>(a));
  return a / b - (!exact && (a < 0) != (b < 0) ? 1 : 0);
}

}  // namespace

int64_t SizeProgram::apply(Step::Kind kind, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  switch (kind) {
    using enum Step::Kind;
    case kAdd:
      return static_cast<int64_t>(x + y);
    case kSubtract:
      return static_cast<int64_t>(x - y);
    case kMultiply:
      return static_cast<int64_t>(x * y);
    case kFloorDivide:
      return floored_quotient(a, b);
    case kModulo:
      return floored_modulo(a, b);
    case kMin:
      return std::min(a, b);
    case kMax:
      return std::max(a, b);
    case kEqual:
      return a == b ? 1 : 0;
    case kUnequal:
      return a != b ? 1 : 0;
    case kLess:
      return a < b ? 1 : 0;
    case kNotLess:
      return a >= b ? 1 : 0;
    default:
      return a;
  }
}

std::optional<Tensor> SizeProgram::from_sizes(const Inputs& inputs) const {
  Dims numbers(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto [kind, a, b] = steps[i];
    if (kind == Step::Kind::kConstant) {
      numbers[i] = a;
    } else if (kind == Step::Kind::kSize) {
      numbers[i] = inputs.shape(a)[resolve_axis(b, inputs.shape(a).size())];
    } else if (kind == Step::Kind::kElement) {
      if (inputs.find(a)->count() != 1) fail(ErrorKind::kBadInput, "a size is not one number.");
      numbers[i] = inputs.ints(a)[0];
    } else {
      numbers[i] = apply(kind, numbers[a], numbers[b]);
      if (kind >= Step::Kind::kEqual && numbers[i] == 0)
        fail(ErrorKind::kBadInput, "the sizes are not like those that it was made for.");
    }
  }
  Dims given;
  for (const size_t step : results) given.push_back(numbers[step]);
  return scalar ? Tensor::of(given, {}) : Tensor::list(given);
}

std::vector<Dims> SizeProgram::infer(const Inputs& /*inputs*/) const {
  return {scalar ? Dims{} : Dims{std::ssize(results)}};
}

void SizeProgram::plan(StepBuilder& builder) const {
  builder.alias(0, builder.constant(*from_sizes(builder)));
}

}  // namespace rush::ops
