#include "kernels/isa/portable/vector.h"
#include "kernels/simd/make_kernel_set.h"

namespace rush::kernels {

constinit const KernelSet kPortableKernels = simd::make_kernel_set<Portable>("portable");

}  // namespace rush::kernels
