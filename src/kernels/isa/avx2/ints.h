#pragma once

// The vector of int32 for x86-64 with AVX2.

#include "kernels/isa/avx2/bytes.h"
#include "kernels/isa/avx2/vector.h"
#include "kernels/simd/integer_sums.h"

namespace rush::kernels {
namespace {

struct Avx2Ints {
  using Floats = Avx2;
  using Code = uint8_t;
  using Bytes = SseBytes;
  static constexpr int kLanes = 8;
  static constexpr int kVectors = 2;
  static constexpr int kTableLanes = 32;

  __m256i raw;

  static __m128i load_eight(const void* from) {
    return _mm_loadl_epi64(static_cast<const __m128i*>(from));
  }
  static __m256i load_raw(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  }

  static Avx2Ints splat(int32_t x) { return {_mm256_set1_epi32(x)}; }
  static Avx2Ints load(const int32_t* from) { return {load_raw(from)}; }
  template <class Lanes>
  static Avx2Ints load_codes(const uint8_t* from, Lanes lanes, uint8_t flip) {
    uint8_t spare[kLanes] = {};
    const __m128i bytes = load_eight(simd::readable<Avx2Ints>(from, lanes, spare));
    return {_mm256_xor_si256(_mm256_cvtepu8_epi32(bytes), _mm256_set1_epi32(flip))};
  }
  void store(int32_t* to) const { _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), raw); }
  Avx2 to_floats() const { return {_mm256_cvtepi32_ps(raw)}; }
  Avx2Ints operator-(Avx2Ints b) const { return {_mm256_sub_epi32(raw, b.raw)}; }
  Avx2Ints operator*(Avx2Ints b) const { return {_mm256_mullo_epi32(raw, b.raw)}; }

  // Adds each lane's two products of 16-bit numbers.
  void add_products(__m256i a, __m256i b) {
    const __m256i products = _mm256_madd_epi16(a, b);
#if defined(__GNUC__) && !defined(__clang__)
    // Given the intrinsic, GCC reorders a tile's sums until some spill.
    __asm__ volatile("vpaddd %1, %0, %0" : "+x"(raw) : "x"(products));
#else
    raw = _mm256_add_epi32(raw, products);
#endif
  }

  // A shuffle gives 0 for an index with its top bit set, as all but one sixteenth's have here.
  static void look_up(const uint8_t* from, uint8_t* to, const uint8_t* table) {
    __m256i codes = load_raw(from);
    __m256i found = _mm256_setzero_si256();
    RUSH_UNROLL for (int part = 0; part < 16; ++part) {
      const __m128i entries = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table) + part);
      const __m256i indices = _mm256_adds_epu8(codes, _mm256_set1_epi8(0x70));
      found = _mm256_or_si256(found,
                              _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries), indices));
      codes = _mm256_sub_epi8(codes, _mm256_set1_epi8(16));
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), found);
  }

  // NaN and whatever is far too low become the least int32, and packing saturates.
  struct Encoder {
    __m256 highest;
    __m256i zero;
    __m128i low, flip;

    explicit Encoder(const CodeRange& range)
        : highest(_mm256_set1_ps(static_cast<float>(range.high - range.zero))),
          zero(_mm256_set1_epi16(static_cast<int16_t>(range.zero))),
          low(_mm_set1_epi8(static_cast<char>(range.low))),
          flip(_mm_set1_epi8(static_cast<char>(range.flip))) {}

    template <int N>
    void store(uint8_t* to, const Avx2* values, int count) const {
      const auto whole = [&](int n) {
        return _mm256_cvtps_epi32(_mm256_min_ps(highest, values[n].raw));
      };
      const __m256i shorts = _mm256_adds_epi16(_mm256_packs_epi32(whole(0), whole(N - 1)), zero);
      const __m128i mixed =
          _mm_packus_epi16(_mm256_castsi256_si128(shorts), _mm256_extracti128_si256(shorts, 1));
      const __m128i codes = _mm_xor_si128(_mm_max_epu8(_mm_shuffle_epi32(mixed, 0xd8), low), flip);
      if (count != N * kLanes) {
        const __m128i spare = codes;
        simd::copy_few_bytes<Avx2Ints>(to, &spare, count);
      } else if constexpr (N == 2) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(to), codes);
      } else {
        _mm_storel_epi64(reinterpret_cast<__m128i*>(to), codes);
      }
    }
  };

  // Each in the low half of a lane. The inputs' high halves are 0, so the weights' do not matter.
  struct Shorts {
    __m256i parts[2];

    static Shorts splat(int32_t x) { return {_mm256_set1_epi32(x), _mm256_set1_epi32(x)}; }
    static Shorts load(const int32_t* from) { return {load_raw(from), load_raw(from + kLanes)}; }
    template <class Lanes>
    static Shorts inputs(const uint8_t* from, Lanes lanes, const Shorts& zero) {
      uint8_t spare[2 * kLanes] = {};
      from = simd::readable<Avx2Ints>(from, lanes, spare);
      const auto part = [&](int i) {
        return _mm256_sub_epi16(_mm256_cvtepu8_epi32(load_eight(from + i * kLanes)), zero.parts[0]);
      };
      return {part(0), part(1)};
    }
    static Shorts weights(const int8_t* from, const Shorts& zeros) {
      const auto part = [&](int i) {
        return _mm256_sub_epi32(_mm256_cvtepi8_epi32(load_eight(from + i * kLanes)),
                                zeros.parts[i]);
      };
      return {part(0), part(1)};
    }
    static void add_product(Avx2Ints* sums, const Shorts& x, const Shorts& w) {
      sums[0].add_products(x.parts[0], w.parts[0]);
      sums[1].add_products(x.parts[1], w.parts[1]);
    }
  };
};

}  // namespace
}  // namespace rush::kernels
