#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx512/vector.h"
#include "kernels/simd/make_kernel_set.h"

namespace rush::kernels {

constinit const KernelSet kAvx512Kernels = simd::make_kernel_set<Avx512>("avx512");

}  // namespace rush::kernels

#endif
