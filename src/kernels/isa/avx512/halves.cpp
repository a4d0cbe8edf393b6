#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/simd/halves.h"

#include "kernels/isa/avx512/vector.h"

namespace rush::kernels {

constinit const HalfKernels kAvx512Halves = simd::make_half_kernels<Avx512>(/*most_gemm_tiles=*/6);

}  // namespace rush::kernels

#endif
