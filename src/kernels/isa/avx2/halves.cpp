#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/simd/halves.h"

#include "kernels/isa/avx2/vector.h"

namespace rush::kernels {

constinit const HalfKernels kAvx2Halves = simd::make_half_kernels<Avx2>(/*most_gemm_tiles=*/8);

}  // namespace rush::kernels

#endif
