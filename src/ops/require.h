#pragma once

#include <string>
#include <utility>

#include "ops/op.h"

namespace rush::ops {

// Gives its first input, and fails the run unless every element of its second, a bool, is true.
struct Require final : Op {
  explicit Require(std::string complaint) : message(std::move(complaint)) {}
  std::vector<Dims> infer(const Inputs& inputs) const override { return {inputs.shape(0)}; }
  void plan(StepBuilder& builder) const override;

  std::string message;
};

}  // namespace rush::ops
