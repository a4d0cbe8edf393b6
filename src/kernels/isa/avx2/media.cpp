#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx2/vector.h"
#include "kernels/simd/make_media_kernels.h"

namespace rush::kernels {
namespace {

struct Avx2Windows {
  static Avx2 pick(const uint8_t* bytes, int count, const int32_t* offsets, int32_t first) {
    const auto load = [](const void* from) {
      return _mm256_loadu_si256(static_cast<const __m256i*>(from));
    };
    const __m256i places = _mm256_sub_epi32(load(offsets), _mm256_set1_epi32(first));
    const __m256i words = _mm256_srli_epi32(places, 2);
    __m256i found = _mm256_permutevar8x32_epi32(load(bytes), words);
    for (int at = 32; at < 32 * count; at += 32) {
      found = _mm256_blendv_epi8(found, _mm256_permutevar8x32_epi32(load(bytes + at), words),
                                 _mm256_cmpgt_epi32(places, _mm256_set1_epi32(at - 1)));
    }
    found = _mm256_srlv_epi32(found, _mm256_srli_epi32(_mm256_slli_epi32(places, 30), 27));
    return {_mm256_cvtepi32_ps(_mm256_and_si256(found, _mm256_set1_epi32(0xff)))};
  }
};

}  // namespace

constinit const MediaKernels kAvx2Media = simd::make_media_kernels<Avx2, Avx2Windows>();

}  // namespace rush::kernels

#endif
