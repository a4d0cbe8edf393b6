#pragma once

#include <span>
#include <string_view>

#include "kernels/integer_kernels.h"

namespace rush::kernels {

// The same kernels, but for the matrix ones.
IntegerKernels with_gemm(IntegerKernels kernels, IntegerKernels::Window gemm,
                         IntegerKernels::Window long_runs = nullptr);

// The sets that this processor can run, the fastest first. Dispatch and tests both walk this list.
std::span<const KernelSet* const> available_kernel_sets();

// The fastest set for an empty name. Throws for a name that is not available.
const KernelSet& find_kernel_set(std::string_view name);

}  // namespace rush::kernels
