#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx512/vector.h"
#include "kernels/simd/make_media_kernels.h"

namespace rush::kernels {
namespace {

struct Avx512Windows {
  static Avx512 pick(const uint8_t* bytes, int count, const int32_t* offsets, int32_t first) {
    const __m512i places = _mm512_sub_epi32(_mm512_loadu_si512(offsets), _mm512_set1_epi32(first));
    const __m512i words = _mm512_srli_epi32(places, 2);
    __m512i found = _mm512_permutexvar_epi32(words, _mm512_loadu_si512(bytes));
    for (int at = 64; at < 64 * count; at += 64) {
      const __mmask16 is_later = _mm512_cmpge_epi32_mask(places, _mm512_set1_epi32(at));
      found = _mm512_mask_permutexvar_epi32(found, is_later, words, _mm512_loadu_si512(bytes + at));
    }
    found = _mm512_rorv_epi32(found, _mm512_slli_epi32(places, 3));
    return {_mm512_cvtepi32_ps(_mm512_and_si512(found, _mm512_set1_epi32(0xff)))};
  }
};

}  // namespace

constinit const MediaKernels kAvx512Media = simd::make_media_kernels<Avx512, Avx512Windows>();

}  // namespace rush::kernels

#endif
