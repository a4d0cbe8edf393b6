// The integer kernels for x86-64 with AVX-512 and VNNI.
#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx512/vector.h"
// After that, which silences a false warning in the intrinsics.
#include "kernels/isa/avx2/bytes.h"
#include "kernels/simd/make_integer_kernels.h"

namespace rush::kernels {
namespace {

// Given these as intrinsics, GCC copies every sum to another register and back.
#if defined(__GNUC__) && !defined(__clang__)
#define RUSH_ACCUMULATE(instruction, intrinsic, sum, a, b) \
  __asm__(instruction " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b))
#else
#define RUSH_ACCUMULATE(instruction, intrinsic, sum, a, b) (sum) = intrinsic(sum, a, b)
#endif

struct Avx512Ints {
  using Floats = Avx512;
  using Code = uint8_t;
  using Bytes = SseBytes;
  static constexpr int kLanes = 16;
  static constexpr int kVectors = 4;
  static constexpr int kTableLanes = 64;

  __m512i raw;

  static __m128i load_bytes(const void* from, AllLanes /*lanes*/) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  }
  static __m128i load_bytes(const void* from, int lanes) {
    return _mm_maskz_loadu_epi8(Avx512::first(lanes), from);
  }

  static Avx512Ints splat(int32_t x) { return {_mm512_set1_epi32(x)}; }
  static Avx512Ints load(const int32_t* from) { return {_mm512_loadu_si512(from)}; }
  template <class Lanes>
  static Avx512Ints load_codes(const uint8_t* from, Lanes lanes, uint8_t flip) {
    return {_mm512_cvtepu8_epi32(
        _mm_xor_si128(load_bytes(from, lanes), _mm_set1_epi8(static_cast<char>(flip))))};
  }
  void store(int32_t* to) const { _mm512_storeu_si512(to, raw); }
  Avx512 to_floats() const { return {_mm512_cvtepi32_ps(raw)}; }
  Avx512Ints operator-(Avx512Ints b) const { return {_mm512_sub_epi32(raw, b.raw)}; }
  Avx512Ints operator*(Avx512Ints b) const { return {_mm512_mullo_epi32(raw, b.raw)}; }

  // A shuffle gives 0 for an index with its top bit set, as all but one sixteenth's have here.
  static void look_up(const uint8_t* from, uint8_t* to, const uint8_t* table) {
    __m512i codes = _mm512_loadu_si512(from);
    __m512i found = _mm512_setzero_si512();
    RUSH_UNROLL for (int part = 0; part < 16; ++part) {
      const __m512i entries = _mm512_broadcast_i32x4(load_bytes(table + 16 * part, simd::kAll));
      const __m512i indices = _mm512_adds_epu8(codes, _mm512_set1_epi8(0x70));
      found = _mm512_or_si512(found, _mm512_shuffle_epi8(entries, indices));
      codes = _mm512_sub_epi8(codes, _mm512_set1_epi8(16));
    }
    _mm512_storeu_si512(to, found);
  }

  // NaN and whatever is far too low become the least int32, and packing saturates.
  struct Encoder {
    __m512 highest;
    __m512i zero, low, flip;

    explicit Encoder(const CodeRange& range)
        : highest(_mm512_set1_ps(static_cast<float>(range.high - range.zero))),
          zero(_mm512_set1_epi16(static_cast<int16_t>(range.zero))),
          low(_mm512_set1_epi8(static_cast<char>(range.low))),
          flip(_mm512_set1_epi8(static_cast<char>(range.flip))) {}

    template <int N>
    void store(uint8_t* to, const Avx512* values, int count) const {
      const auto whole = [&](int n) {
        return _mm512_cvtps_epi32(_mm512_min_ps(highest, values[n < N ? n : N - 1].raw));
      };
      const auto pair = [&](int n) {
        return _mm512_adds_epi16(_mm512_packs_epi32(whole(n), whole(n + 1)), zero);
      };
      const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
      const __m512i mixed = _mm512_packus_epi16(pair(0), pair(N > 2 ? 2 : 0));
      const __m512i codes =
          _mm512_xor_si512(_mm512_max_epu8(_mm512_permutexvar_epi32(order, mixed), low), flip);
      const uint64_t mask = ~uint64_t{0} >> (64 - count);
      if constexpr (N > 2) {
        _mm512_mask_storeu_epi8(to, mask, codes);
      } else {
        _mm256_mask_storeu_epi8(to, static_cast<__mmask32>(mask), _mm512_castsi512_si256(codes));
      }
    }
  };

  // Each in the low half of a lane. The inputs' high halves are 0, so the weights' do not matter.
  struct Shorts {
    __m512i parts[2];

    static Shorts splat(int32_t x) { return {_mm512_set1_epi32(x), _mm512_set1_epi32(x)}; }
    static Shorts load(const int32_t* from) {
      return {_mm512_loadu_si512(from), _mm512_loadu_si512(from + kLanes)};
    }
    static Shorts centred(__m128i first, __m128i second, const Shorts& zero) {
      return {_mm512_sub_epi16(_mm512_cvtepu8_epi32(first), zero.parts[0]),
              _mm512_sub_epi16(_mm512_cvtepu8_epi32(second), zero.parts[0])};
    }
    static Shorts inputs(const uint8_t* from, AllLanes lanes, const Shorts& zero) {
      return centred(load_bytes(from, lanes), load_bytes(from + kLanes, lanes), zero);
    }
    static Shorts inputs(const uint8_t* from, int lanes, const Shorts& zero) {
      const __m256i both = _mm256_maskz_loadu_epi8((1U << lanes) - 1, from);
      return centred(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1), zero);
    }
    static Shorts weights(const int8_t* from, const Shorts& zeros) {
      const auto part = [&](int i) {
        return _mm512_sub_epi32(_mm512_cvtepi8_epi32(load_bytes(from + i * kLanes, simd::kAll)),
                                zeros.parts[i]);
      };
      return {part(0), part(1)};
    }
    static void add_product(Avx512Ints* sums, const Shorts& x, const Shorts& w) {
      RUSH_ACCUMULATE("vpdpwssd", _mm512_dpwssd_epi32, sums[0].raw, x.parts[0], w.parts[0]);
      RUSH_ACCUMULATE("vpdpwssd", _mm512_dpwssd_epi32, sums[1].raw, x.parts[1], w.parts[1]);
    }
  };
};

struct Avx512Dot {
  using Ints = Avx512Ints;
  using Weights = Avx512Ints;
  static constexpr int kRows = 6;

  static Weights weights(const int8_t* from) { return {_mm512_loadu_si512(from)}; }
  static Ints inputs(int32_t run) { return Ints::splat(run); }
  static void add(Ints& sum, Ints x, Weights w) {
    RUSH_ACCUMULATE("vpdpbusd", _mm512_dpbusd_epi32, sum.raw, x.raw, w.raw);
  }
  template <int R, int N>
  static void sum(Ints (&sums)[R * N], const simd::TileOperands<R>& tile) {
    simd::sum_runs_of_four<Avx512Dot, R, N>(sums, tile);
  }
};

#undef RUSH_ACCUMULATE

}  // namespace

constinit const IntegerKernels kAvx512Integers = simd::make_integer_kernels<Avx512Dot>();

}  // namespace rush::kernels

#endif
