#pragma once

#include <immintrin.h>

#include <cstdint>

namespace rush::kernels {
namespace {

// Narrow even where vectors are wider, so that a layer of few channels fills it.
struct SseBytes {
  static constexpr int kLanes = 16;

  __m128i raw;

  static __m128i flipped(__m128i codes, uint8_t flip) {
    return _mm_xor_si128(codes, _mm_set1_epi8(static_cast<char>(flip)));
  }
  void raise_to(const uint8_t* from, uint8_t flip) {
    raw = _mm_max_epu8(raw, flipped(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)), flip));
  }
  void store(uint8_t* to, uint8_t flip) const {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), flipped(raw, flip));
  }
};

}  // namespace
}  // namespace rush::kernels
