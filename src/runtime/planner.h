#pragma once

#include <span>

#include "plan/plan.h"
#include "runtime/model.h"

namespace rush {

// The plan for inputs of these shapes and strides. An output is written with the strides of its
// entry in `outputs` if that is not null and has the right shape, and otherwise row-major. The
// result refers to the model.
Plan make_plan(const Model& model, std::span<const Tensor* const> inputs,
               std::span<const Tensor* const> outputs);

}  // namespace rush
