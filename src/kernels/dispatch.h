#pragma once

#include <span>
#include <string_view>

#include "kernels/kernel_set.h"

namespace rush::kernels {

// The sets that this processor can run, the fastest first. Dispatch and tests both walk this list.
std::span<const KernelSet* const> available_kernel_sets();

// The fastest set for an empty name. Throws for a name that is not available.
const KernelSet& find_kernel_set(std::string_view name);

}  // namespace rush::kernels
