#if defined(__ARM_NEON)

#include "kernels/isa/neon/vector.h"
#include "kernels/simd/make_media_kernels.h"

namespace rush::kernels {

constinit const MediaKernels kNeonMedia = simd::make_media_kernels<Neon>();

}  // namespace rush::kernels

#endif
