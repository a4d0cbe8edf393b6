// The integer kernels for any NEON.
#if defined(__ARM_NEON)

#include "kernels/isa/neon/ints.h"
#include "kernels/simd/make_integer_kernels.h"

namespace rush::kernels {
namespace {

// The products of the low or the high eight bytes.
RUSH_INLINE int16x8_t multiply_half(int8x16_t a, int8x16_t b, int half) {
#if defined(__aarch64__)
  // Given the intrinsics, Clang moves each high half down first, and then runs out of registers.
  int16x8_t products;
  if (half == 0) {  // NOLINT(bugprone-branch-clone): it does not read the assembly.
    __asm__ volatile("smull %0.8h, %1.8b, %2.8b" : "=w"(products) : "w"(a), "w"(b));
  } else {
    __asm__ volatile("smull2 %0.8h, %1.16b, %2.16b" : "=w"(products) : "w"(a), "w"(b));
  }
  return products;
#else
  return half == 0 ? vmull_s8(vget_low_s8(a), vget_low_s8(b))
                   : vmull_s8(vget_high_s8(a), vget_high_s8(b));
#endif
}

// Products of 16 bits, added in pairs. So each channel has two sums until the end.
struct NeonPairDot {
  using Ints = NeonInts;
  static constexpr int kRows = Neon::kRegisters == 32 ? 3 : 1;

  template <int R, int N>
  static void sum(Ints (&sums)[R * N], const simd::TileOperands<R>& tile) {
    int32x4_t pairs[R * N][2] = {};
    for (const Tap* tap = tile.taps; tap != tile.taps_end; ++tap) {
      const int8_t* weights = tile.weights + tap->weight * kPanel;
      const ptrdiff_t end = tap->input + tap->length;
      RUSH_NO_UNROLL for (ptrdiff_t k = tap->input; k < end; k += 4, weights += 4 * kPanel) {
        int8x16_t x[R];
        RUSH_UNROLL for (int r = 0; r < R; ++r) x[r] = Ints::repeat_run(tile.rows[r] + k);
        RUSH_UNROLL for (int n = 0; n < N; ++n) {
          const int8x16_t w = vld1q_s8(weights + 16 * n);
          RUSH_UNROLL for (int half = 0; half < 2; ++half) {
            int16x8_t products[R];
            RUSH_UNROLL for (int r = 0; r < R; ++r) products[r] = multiply_half(x[r], w, half);
            RUSH_UNROLL for (int r = 0; r < R; ++r) {
              pairs[r * N + n][half] = vpadalq_s16(pairs[r * N + n][half], products[r]);
            }
          }
        }
      }
    }
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
      sums[i] = Ints{vpaddq_s32(pairs[i][0], pairs[i][1])} +
                Ints::load(tile.starts + i % N * Ints::kLanes);
    }
  }
};

}  // namespace

constinit const IntegerKernels kNeonIntegers = simd::make_integer_kernels<NeonPairDot>();

}  // namespace rush::kernels

#endif
