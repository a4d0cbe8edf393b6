// The integer kernels for x86-64 with AVX2 alone.
#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx2/ints.h"
#include "kernels/simd/make_integer_kernels.h"

namespace rush::kernels {
namespace {

// vpmaddubsw adds two products in 16 bits, which saturates unless the weights are small.
struct Avx2ByteDot {
  using Ints = Avx2Ints;
  using Weights = Avx2Ints;
  static constexpr int kRows = 5;

  static Weights weights(const int8_t* from) { return {Ints::load_raw(from)}; }
  static Ints inputs(int32_t run) { return Ints::splat(run); }
  static void add(Ints& sum, Ints x, Weights w) {
    sum.add_products(_mm256_maddubs_epi16(x.raw, w.raw), _mm256_set1_epi16(1));
  }
  template <int R, int N>
  static void sum(Ints (&sums)[R * N], const simd::TileOperands<R>& tile) {
    simd::sum_runs_of_four<Avx2ByteDot, R, N>(sums, tile);
  }
};

// Exact for any weights: the even and the odd bytes are widened where they lie.
struct Avx2WideningDot {
  using Ints = Avx2Ints;
  struct Weights {
    __m256i even, odd;
  };
  static constexpr int kRows = 4;

  static Weights weights(const int8_t* from) {
    const __m256i bytes = Ints::load_raw(from);
    return {_mm256_srai_epi16(_mm256_slli_epi16(bytes, 8), 8), _mm256_srai_epi16(bytes, 8)};
  }
  static Weights inputs(int32_t run) {
    const __m256i bytes = _mm256_set1_epi32(run);
    return {_mm256_and_si256(bytes, _mm256_set1_epi16(0xff)), _mm256_srli_epi16(bytes, 8)};
  }
  static void add(Ints& sum, const Weights& x, const Weights& w) {
    sum.add_products(x.even, w.even);
    sum.add_products(x.odd, w.odd);
  }
  template <int R, int N>
  static void sum(Ints (&sums)[R * N], const simd::TileOperands<R>& tile) {
    simd::sum_runs_of_four<Avx2WideningDot, R, N>(sums, tile);
  }
};

}  // namespace

constinit const IntegerKernels kAvx2Integers =
    simd::make_integer_kernels<Avx2WideningDot>(simd::integer_gemm<Avx2ByteDot>);

}  // namespace rush::kernels

#endif
