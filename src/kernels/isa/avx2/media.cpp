#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx2/vector.h"
#include "kernels/simd/make_media_kernels.h"

namespace rush::kernels {

constinit const MediaKernels kAvx2Media = simd::make_media_kernels<Avx2>();

}  // namespace rush::kernels

#endif
