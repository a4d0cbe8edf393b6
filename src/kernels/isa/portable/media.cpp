#include "kernels/isa/portable/vector.h"
#include "kernels/simd/make_media_kernels.h"

namespace rush::kernels {

constinit const MediaKernels kPortableMedia = simd::make_media_kernels<Portable>();

}  // namespace rush::kernels
