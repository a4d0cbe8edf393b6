#if defined(__ARM_NEON)

#include "kernels/isa/neon/vector.h"
#include "kernels/simd/make_kernel_set.h"

namespace rush::kernels {

constinit const KernelSet kNeonKernels = simd::make_kernel_set<Neon>("neon");

}  // namespace rush::kernels

#endif
