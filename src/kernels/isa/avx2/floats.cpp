#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx2/vector.h"
#include "kernels/simd/make_kernel_set.h"

namespace rush::kernels {

constinit const KernelSet kAvx2Kernels = simd::make_kernel_set<Avx2>("avx2");

}  // namespace rush::kernels

#endif
