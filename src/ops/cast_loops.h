#pragma once

#include "base/number_formats.h"
#include "ops/element_walk.h"

namespace rush::ops {

// Between any two numeric types, with a single rounding.
StripLoop cast_loop(DType from, DType to, const Narrowing& narrowing);

}  // namespace rush::ops
