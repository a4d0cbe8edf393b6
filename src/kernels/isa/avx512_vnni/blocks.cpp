#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/simd/blocks.h"

#include "kernels/isa/avx512/vector.h"

namespace rush::kernels {
namespace {

struct Avx512Words {
  using Floats = Avx512;
  static constexpr int kDotRows = 8;
  static constexpr int kByteCentre = 0;

  __m512i raw;

  static Avx512Words splat(uint32_t x) { return {_mm512_set1_epi32(static_cast<int>(x))}; }
  static Avx512Words load(const uint32_t* from) { return {_mm512_loadu_si512(from)}; }
  friend Avx512Words operator&(Avx512Words a, Avx512Words b) {
    return {_mm512_and_si512(a.raw, b.raw)};
  }
  friend Avx512Words operator|(Avx512Words a, Avx512Words b) {
    return {_mm512_or_si512(a.raw, b.raw)};
  }
  friend Avx512Words operator>>(Avx512Words a, int bits) {
    return {_mm512_srli_epi32(a.raw, bits)};
  }

  Avx512 as_floats() const { return {_mm512_castsi512_ps(raw)}; }
  Avx512 to_floats() const { return {_mm512_cvtepi32_ps(raw)}; }
  static Avx512Words rounded(Avx512 x) { return {_mm512_cvtps_epi32(x.raw)}; }
  static Avx512 load_bytes(const uint8_t* from) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    return {_mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(bytes))};
  }
  static Avx512 load_halves(const uint16_t* from) {
    return {_mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)))};
  }
  void store_bytes(int8_t* to) const {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(raw));
  }

  static Avx512 max_bits(Avx512 a, Avx512 b) {
    return Avx512Words{_mm512_max_epi32(_mm512_castps_si512(a.raw), _mm512_castps_si512(b.raw))}
        .as_floats();
  }
  static float largest(Avx512 x) {
    const int bits = _mm512_reduce_max_epi32(_mm512_castps_si512(x.raw));
    return _mm_cvtss_f32(_mm_castsi128_ps(_mm_cvtsi32_si128(bits)));
  }

  void add_byte_dots(Avx512Words codes, const int8_t* x) {
    raw = _mm512_dpbusd_epi32(raw, codes.raw, splat(simd::four_bytes(x)).raw);
  }
  void add_nibble_dots(Avx512Words codes, const int8_t* x) {
    add_byte_dots(codes & splat(0x0f0f0f0f), x);
    add_byte_dots((codes >> 4) & splat(0x0f0f0f0f), x + 4);
  }
};

}  // namespace

constinit const BlockKernels kAvx512BlockKernels = simd::make_block_kernels<Avx512Words>();

}  // namespace rush::kernels

#endif
