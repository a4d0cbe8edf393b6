#pragma once

// Every kernel in this folder is a template over a vector type V, which a folder in ../isa defines:
//
//   kLanes                      floats in a vector
//   kRegisters                  vector registers, 16 or 32
//   kTileRows, kTileSums,       the most rows, vectors of sums and panels in a register tile
//   kTilePanels
//   kChains                     vectors that an elementary function can work on without spilling
//   kLaneFma                    whether add_lane_product<i>(a, b), of a[i] * b, is the cheaper form
//   add_product(a, b)           adds a * b to a sum, which stays in its register
//   splat, load, store          load and store take kAll, or a count of lanes below kLanes
//                               and kAll alone for a uint16_t*, which points to float16
//   + - * /, fma, sqrt, abs     fma(a, b, c) is a * b + c
//   max(a, b), min(a, b)        NaN where b is NaN
//   max_nan, min_nan            NaN where either is
//   round, pow2, copy_sign      pow2 takes whole numbers in [-126, 127]
//   round_to_half               to the nearest float16, ties to even
//   if_less(a, b, yes, no), sum, transpose
//
// Nothing here may call an inline function that is not a template over V or forced inline: the
// linker could keep its wide copy for the whole library.

#include "kernels/hints.h"
#include "kernels/kernel_set.h"

namespace rush::kernels::simd {

inline constexpr float kInfinity = __builtin_huge_valf();

struct AllLanes {};
inline constexpr AllLanes kAll;

template <int N>
struct Count {
  static constexpr int kValue = N;
};

RUSH_INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

// Calls `body(index, lanes)` for each vector of [0, size); the last may be partial.
template <class V, class Body>
RUSH_INLINE void for_vectors(int64_t size, const Body& body) {
  int64_t i = 0;
  for (; i + V::kLanes <= size; i += V::kLanes) body(i, kAll);
  if (i < size) body(i, static_cast<int>(size - i));
}

// Calls `body(Count<count>{})`, for a count in [1, Most].
template <int Most, class Body>
RUSH_INLINE void with_count(int64_t count, const Body& body) {
  if constexpr (Most > 1) {
    if (count < Most) return with_count<Most - 1>(count, body);
  }
  body(Count<Most>{});
}

// `x` with the lanes past `lanes` replaced by `filler`.
template <class V>
RUSH_INLINE V fill_rest(V x, AllLanes /*lanes*/, V /*filler*/) {
  return x;
}
template <class V>
RUSH_INLINE V fill_rest(V x, int lanes, V filler) {
  static constexpr float kIndices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return if_less(V::load(kIndices, kAll), V::splat(static_cast<float>(lanes)), x, filler);
}

// `pointer + step`, as one addition. Otherwise compilers work out every address of an unrolled walk
// beforehand, and keep them all on the stack.
template <class T>
RUSH_INLINE const T* stepped(const T* pointer, ptrdiff_t step) {
  pointer += step;
#if defined(__GNUC__)
  __asm__("" : "+r"(pointer));
#endif
  return pointer;
}

// An offset that many pointers share. As bytes, and hidden from the compiler, it becomes a part of
// each address, and not an addition before each.
class SharedOffset {
 public:
  RUSH_INLINE explicit SharedOffset(ptrdiff_t floats) : bytes_(floats * ptrdiff_t{sizeof(float)}) {
#if defined(__GNUC__)
    __asm__("" : "+r"(bytes_));
#endif
  }
  RUSH_INLINE const float* from(const float* pointer) const {
    return reinterpret_cast<const float*>(reinterpret_cast<const char*>(pointer) + bytes_);
  }
  RUSH_INLINE float* from(float* pointer) const {
    return reinterpret_cast<float*>(reinterpret_cast<char*>(pointer) + bytes_);
  }

 private:
  ptrdiff_t bytes_;
};

// For a vector that is loaded once and used often. On x86, GCC would load it again for each use.
template <class V>
RUSH_INLINE V held(V x) {
#if defined(__GNUC__) && !defined(__clang__) && defined(__AVX2__)
  __asm__("" : "+v"(x.raw));
#endif
  return x;
}

// The offset of the pixel that is `count` on, if the first two's spacing holds that far. Windows
// fetch that pixel's memory early: hardware prefetchers follow such walks poorly, and stores not at
// all.
RUSH_INLINE ptrdiff_t pixels_ahead(const ptrdiff_t* offsets, int64_t pixels, int64_t count) {
  return pixels > 1 ? static_cast<ptrdiff_t>((offsets[1] - offsets[0]) * count) : 0;
}

template <class V>
RUSH_INLINE V clamp(V x, V low, V high) {
  return min(high, max(low, x));
}

// Applies one of an epilogue's clamps, if it is there, to vectors in registers.
template <class V, int N>
RUSH_INLINE void clamp_all(V (&values)[N], const Activation& bounds) {
  if (bounds.function != Function::kClamp) return;
  const V low = V::splat(bounds.alpha);
  RUSH_UNROLL for (int i = 0; i < N; ++i) values[i] = max(low, values[i]);
  if (bounds.beta == kInfinity) return;
  const V high = V::splat(bounds.beta);
  RUSH_UNROLL for (int i = 0; i < N; ++i) values[i] = min(high, values[i]);
}

// The part of an epilogue that stays in registers. `residual_at(i)` loads what is added to
// values[i].
template <class V, int N, class Load>
RUSH_INLINE void finish(V (&values)[N], const Epilogue& epilogue, bool has_residual,
                        const Load& residual_at) {
  clamp_all(values, epilogue.first);
  if (!has_residual) return;
  RUSH_UNROLL for (int i = 0; i < N; ++i) values[i] = values[i] + residual_at(i);
  clamp_all(values, epilogue.second);
}

}  // namespace rush::kernels::simd
