#pragma once

#include "ops/op.h"

namespace rush::ops {

// `meaning` spells the axes out: "[batch,tokens]".
void require_rank(const Dims& shape, size_t rank, std::string_view meaning);
// `what` names the input: "bias".
void require_shape(std::string_view what, const Dims& shape, const Dims& expected);

}  // namespace rush::ops
