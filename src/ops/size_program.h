#pragma once

#include <vector>

#include "ops/op.h"

namespace rush::ops {

// Integer arithmetic on its inputs' sizes, and on the element of some, that gives an int64 list.
struct SizeProgram final : Op {
  struct Step {
    enum class Kind : uint8_t {
      kConstant,  // `a` itself
      kSize,      // of axis `b` of input `a`
      kElement,   // the only one of input `a`
      // In the rest, `a` and `b` are earlier steps.
      kAdd,
      kSubtract,
      kMultiply,
      kFloorDivide,
      kModulo,
      kMin,
      kMax,
      // These fail the plan unless they hold.
      kEqual,
      kUnequal,
      kLess,
      kNotLess,
    };

    Kind kind;
    int64_t a;
    int64_t b = 0;
  };

  // What a step from kAdd on makes of two numbers; a relation gives 0 or 1.
  static int64_t apply(Step::Kind kind, int64_t a, int64_t b);

  DType result_dtype(std::span<const DType> /*inputs*/) const override { return DType::kInt64; }
  Use use_of(size_t input) const override { return uses[input]; }
  std::optional<Tensor> from_sizes(const Inputs& inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  std::vector<Use> uses;
  std::vector<Step> steps;
  std::vector<size_t> results;  // steps
  // Whether the one result is a number without axes.
  bool scalar = false;
};

}  // namespace rush::ops
