#include "kernels/simd/halves.h"

#include "kernels/isa/portable/vector.h"

namespace rush::kernels {

constinit const HalfKernels kPortableHalves =
    simd::make_half_kernels<Portable>(/*most_gemm_tiles=*/1);

}  // namespace rush::kernels
