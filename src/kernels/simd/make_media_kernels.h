#pragma once

#include "kernels/simd/pixels.h"
#include "kernels/simd/spectra.h"

namespace rush::kernels::simd {

template <class V>
consteval MediaKernels make_media_kernels() {
  return {.widen = widen_samples<V>,
          .mix = mix_colours<V>,
          .weigh = weigh_samples<V>,
          .weigh_rows = weigh_rows<V>,
          .to_levels = to_levels<V>,
          .frame_spectra = frame_spectra<V>,
          .magnitudes = magnitudes<V>,
          .dot = dot<V>};
}

}  // namespace rush::kernels::simd
