#if defined(__aarch64__)

#include "kernels/simd/halves.h"

#include "kernels/isa/neon/vector.h"

namespace rush::kernels {

// Widening takes a multiplier's turn, so it is soon cheaper to do it just once.
constexpr int kMostGemmTiles = 2;

constinit const HalfKernels kNeonHalves = simd::make_half_kernels<Neon>(kMostGemmTiles);
constinit const HalfKernels kNeonFp16Halves =
    simd::make_half_kernels<Neon>(kMostGemmTiles, &kNeonHalfArithmetic);

}  // namespace rush::kernels

#endif
