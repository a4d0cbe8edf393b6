#pragma once

#include "base/tensor.h"

namespace rush::audio {

// Kaldi's is HTK's scale, with filters that are triangles on that scale and not in hertz.
enum class MelScale : uint8_t { kSlaney, kHtk, kKaldi };

struct MelBank {
  double rate;
  int64_t n_fft;
  int64_t bands;
  double lowest;
  double highest;
  MelScale scale = MelScale::kSlaney;
  bool has_equal_areas = true;
};

// float32 [bands, n_fft / 2 + 1]
Tensor mel_filters(const MelBank& bank);

// The first of the orthonormal DCT-II's coefficients, down dense float32 [..., bands, frames].
Tensor cepstrum(const Tensor& log_mel, int64_t count, double lifter);

}  // namespace rush::audio
