// The integer matrix kernel for x86-64 with AVX-VNNI.
#if defined(__x86_64__) || defined(_M_X64)

#include "kernels/isa/avx2/ints.h"
#include "kernels/simd/integer_gemm.h"

namespace rush::kernels {
namespace {

struct AvxVnniDot {
  using Ints = Avx2Ints;
  using Weights = Avx2Ints;
  static constexpr int kRows = 6;

  static Weights weights(const int8_t* from) { return {Ints::load_raw(from)}; }
  static Ints inputs(int32_t run) { return Ints::splat(run); }
  static void add(Ints& sum, Ints x, Weights w) {
#if defined(__GNUC__) && !defined(__clang__)
    // Given the intrinsic, GCC copies every sum to another register and back.
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(x.raw), "x"(w.raw));
#else
    sum.raw = _mm256_dpbusd_avx_epi32(sum.raw, x.raw, w.raw);
#endif
  }
  template <int R, int N>
  static void sum(Ints (&sums)[R * N], const simd::TileOperands<R>& tile) {
    simd::sum_runs_of_four<AvxVnniDot, R, N>(sums, tile);
  }
};

}  // namespace

constinit const IntegerKernels::Window kAvxVnniGemm = simd::integer_gemm<AvxVnniDot>;

}  // namespace rush::kernels

#endif
