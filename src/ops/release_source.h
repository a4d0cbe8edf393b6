#pragma once

#include <memory>

#include "kernels/kernel_set.h"
#include "ops/packable.h"

namespace rush::ops {

// Releases a source that was claimed, if its packed form can give it back to the bit. See
// base/releasable.h.
void release_source(const kernels::KernelSet& kernels, const Tensor& source,
                    std::shared_ptr<const PackedForm> form);

}  // namespace rush::ops
