#if defined(__aarch64__)

#include "kernels/isa/neon/words.h"

namespace rush::kernels {

constinit const BlockKernels kNeonBlockKernels = simd::make_block_kernels<NeonWords>();

}  // namespace rush::kernels

#endif
