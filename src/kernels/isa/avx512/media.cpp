#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx512/vector.h"
#include "kernels/simd/make_media_kernels.h"

namespace rush::kernels {

constinit const MediaKernels kAvx512Media = simd::make_media_kernels<Avx512>();

}  // namespace rush::kernels

#endif
