// The integer matrix kernel for Arm64 with i8mm.
#if defined(__aarch64__)

#include "kernels/isa/neon/ints.h"
#include "kernels/simd/integer_gemm.h"

namespace rush::kernels {
namespace {

// One instruction multiplies two rows by two channels, over a run of eight.
struct NeonMatrixDot {
  using Ints = NeonInts;
  // 24 sums, 3 pairs of rows and the weights fit the 32 registers.
  static constexpr int kRows = 6;

  template <int R, int N>
  static void sum(Ints (&sums)[R * N], const simd::TileOperands<R>& tile) {
    constexpr int kPairs = (R + 1) / 2;
    int32x4_t squares[kPairs][2 * N] = {};
    for (const Tap* tap = tile.taps; tap != tile.taps_end; ++tap) {
      const int8_t* weights = tile.weights + tap->weight * kPanel;
      const ptrdiff_t end = tap->input + tap->length;
      RUSH_NO_UNROLL for (ptrdiff_t k = tap->input; k < end; k += 8, weights += 8 * kPanel) {
        int8x16_t x[kPairs];
        RUSH_UNROLL for (int p = 0; p < kPairs; ++p) {
          const uint8_t* second = tile.rows[2 * p + 1 < R ? 2 * p + 1 : 2 * p];
          x[p] =
              vreinterpretq_s8_u8(vcombine_u8(vld1_u8(tile.rows[2 * p] + k), vld1_u8(second + k)));
        }
        RUSH_UNROLL for (int n = 0; n < 2 * N; ++n) {
          const int8x16_t w = vld1q_s8(weights + 16 * n);
          RUSH_UNROLL for (int p = 0; p < kPairs; ++p) {
            squares[p][n] = vmmlaq_s32(squares[p][n], x[p], w);
          }
        }
      }
    }
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
      const int row = i / N;
      const int64x2_t left = vreinterpretq_s64_s32(squares[row / 2][i % N * 2]);
      const int64x2_t right = vreinterpretq_s64_s32(squares[row / 2][i % N * 2 + 1]);
      const int64x2_t four = row % 2 == 0 ? vzip1q_s64(left, right) : vzip2q_s64(left, right);
      sums[i] = Ints{vreinterpretq_s32_s64(four)} + Ints::load(tile.starts + i % N * Ints::kLanes);
    }
  }
};

}  // namespace

constinit const IntegerKernels::Window kNeonI8mmGemm = simd::integer_gemm<NeonMatrixDot>;

}  // namespace rush::kernels

#endif
