#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/simd/blocks.h"

#include "kernels/isa/avx2/vector.h"

namespace rush::kernels {
namespace {

struct Avx2Words {
  using Floats = Avx2;
  static constexpr int kDotRows = 4;
  static constexpr int kByteCentre = 0;

  __m256i raw;

  static Avx2Words splat(uint32_t x) { return {_mm256_set1_epi32(static_cast<int>(x))}; }
  static Avx2Words load(const uint32_t* from) {
    return {_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))};
  }
  friend Avx2Words operator&(Avx2Words a, Avx2Words b) { return {_mm256_and_si256(a.raw, b.raw)}; }
  friend Avx2Words operator|(Avx2Words a, Avx2Words b) { return {_mm256_or_si256(a.raw, b.raw)}; }
  friend Avx2Words operator>>(Avx2Words a, int bits) { return {_mm256_srli_epi32(a.raw, bits)}; }

  Avx2 as_floats() const { return {_mm256_castsi256_ps(raw)}; }
  Avx2 to_floats() const { return {_mm256_cvtepi32_ps(raw)}; }
  static Avx2Words rounded(Avx2 x) { return {_mm256_cvtps_epi32(x.raw)}; }
  static Avx2 load_bytes(const uint8_t* from) {
    return {_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)))};
  }
  static Avx2 load_halves(const uint16_t* from) {
    return {_mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))};
  }
  void store_bytes(int8_t* to) const {
    const __m128i shorts =
        _mm_packs_epi32(_mm256_castsi256_si128(raw), _mm256_extracti128_si256(raw, 1));
    _mm_storeu_si64(to, _mm_packs_epi16(shorts, shorts));
  }

  static Avx2 max_bits(Avx2 a, Avx2 b) {
    return Avx2Words{_mm256_max_epi32(_mm256_castps_si256(a.raw), _mm256_castps_si256(b.raw))}
        .as_floats();
  }
  static float largest(Avx2 x) {
    x = max_bits(x, {_mm256_permute2f128_ps(x.raw, x.raw, 1)});
    x = max_bits(x, {_mm256_permute_ps(x.raw, 0x4e)});
    return _mm256_cvtss_f32(max_bits(x, {_mm256_permute_ps(x.raw, 0xb1)}).raw);
  }

  // vpmaddubsw would saturate on whole bytes, so it is only ever given their halves.
  static __m256i low_pairs(Avx2Words codes, const int8_t* x) {
    return _mm256_maddubs_epi16((codes & splat(0x0f0f0f0f)).raw, splat(simd::four_bytes(x)).raw);
  }
  void add_pairs(__m256i pairs, int16_t weight) {
    raw = _mm256_add_epi32(raw, _mm256_madd_epi16(pairs, _mm256_set1_epi16(weight)));
  }
  void add_nibble_dots(Avx2Words codes, const int8_t* x) {
    add_pairs(_mm256_add_epi16(low_pairs(codes, x), low_pairs(codes >> 4, x + 4)), 1);
  }
  void add_byte_dots(Avx2Words codes, const int8_t* x) {
    add_pairs(low_pairs(codes, x), 1);
    add_pairs(low_pairs(codes >> 4, x), 16);
  }
};

}  // namespace

constinit const BlockKernels kAvx2BlockKernels = simd::make_block_kernels<Avx2Words>();

}  // namespace rush::kernels

#endif
