#pragma once

#include <span>
#include <vector>

#include "ops/op.h"

namespace rush::ops {

// Runs one operator at once, on one thread: for constants and for shape arithmetic. An absent
// input is null, and one whose shape alone is used needs no memory. A result may be a view of an
// input, which it then keeps alive.
std::vector<Tensor> evaluate(const Op& op, std::span<const Tensor* const> inputs, const Cpu& cpu);

}  // namespace rush::ops
