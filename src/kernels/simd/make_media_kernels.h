#pragma once

#include "kernels/simd/pixels.h"
#include "kernels/simd/spectra.h"

namespace rush::kernels::simd {

// For Windows, see resize_by_windows.
template <class V, class Windows = void>
consteval MediaKernels make_media_kernels() {
  return {.widen = widen_samples<V>,
          .mix = mix_colours<V>,
          .weigh = weigh_samples<V>,
          .weigh_rows = weigh_rows<V>,
          .resize_picked = resize_picked<V, Windows>,
          .to_levels = to_levels<V>,
          .frame_spectra = frame_spectra<V>,
          .magnitudes = magnitudes<V>,
          .dot = dot<V>};
}

}  // namespace rush::kernels::simd
