#pragma once

#include "ops/op.h"

namespace rush {

// Whether there are several places along the last axis but one.
inline bool has_rows(const Dims& shape) { return shape.size() >= 2 && shape[shape.size() - 2] > 1; }

// Plans one row of an operator that keeps its rows apart. That row stands for all of the result's.
void plan_lone_row(const ops::Op& op, int64_t row, ops::StepBuilder& builder);

}  // namespace rush
