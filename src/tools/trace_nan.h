#pragma once

#include <optional>

#include "tools/check.h"
#include "tools/trial.h"

namespace rush::tools {

// The earliest NaN from which an unbroken line of them leads to an output. If no output has one,
// the earliest of all.
std::optional<Finding> trace_nan(const Trial& trial);

}  // namespace rush::tools
