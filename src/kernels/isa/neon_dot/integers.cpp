// The integer matrix kernel for Arm64 with dot products.
#if defined(__aarch64__)

#include "kernels/isa/neon/ints.h"
#include "kernels/simd/integer_gemm.h"

namespace rush::kernels {
namespace {

struct NeonDot {
  using Ints = NeonInts;
  // 20 sums, 5 rows and 4 weights fit the 32 registers.
  static constexpr int kRows = 5;

  template <int Lane, int R, int N>
  static void add_run(Ints (&sums)[R * N], const int8x16_t (&x)[R], const int8_t* weights) {
    RUSH_UNROLL for (int n = 0; n < N; ++n) {
      const int8x16_t w = vld1q_s8(weights + Lane * 4 * kPanel + 16 * n);
      RUSH_UNROLL for (int r = 0; r < R; ++r) {
        sums[r * N + n].raw = vdotq_laneq_s32(sums[r * N + n].raw, w, x[r], Lane);
      }
    }
  }

  template <int R, int N>
  static void sum(Ints (&sums)[R * N], const simd::TileOperands<R>& tile) {
    RUSH_UNROLL for (int i = 0; i < R * N; ++i) {
      sums[i] = Ints::load(tile.starts + i % N * Ints::kLanes);
    }
    for (const Tap* tap = tile.taps; tap != tile.taps_end; ++tap) {
      const int8_t* weights = tile.weights + tap->weight * kPanel;
      const ptrdiff_t end = tap->input + tap->length;
      ptrdiff_t k = tap->input;
      int8x16_t x[R];
      RUSH_NO_UNROLL for (; k + 16 <= end; k += 16, weights += 16 * kPanel) {
        RUSH_UNROLL for (int r = 0; r < R; ++r) {
          x[r] = vreinterpretq_s8_u8(vld1q_u8(tile.rows[r] + k));
        }
        add_run<0, R, N>(sums, x, weights);
        add_run<1, R, N>(sums, x, weights);
        add_run<2, R, N>(sums, x, weights);
        add_run<3, R, N>(sums, x, weights);
      }
      RUSH_NO_UNROLL for (; k < end; k += 4, weights += 4 * kPanel) {
        RUSH_UNROLL for (int r = 0; r < R; ++r) x[r] = Ints::repeat_run(tile.rows[r] + k);
        add_run<0, R, N>(sums, x, weights);
      }
    }
  }
};

}  // namespace

constinit const IntegerKernels::Window kNeonDotGemm = simd::integer_gemm<NeonDot>;

}  // namespace rush::kernels

#endif
