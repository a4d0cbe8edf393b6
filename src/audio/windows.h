#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace rush::audio {

// By SciPy's name, or Kaldi's "povey". A periodic one is for transforms, and a symmetric one for
// filters. `parameter` is Kaiser's beta, Tukey's alpha or the Gaussian's deviation.
std::vector<float> make_window(std::string_view name, int64_t length, bool is_periodic,
                               double parameter = 0);

// Kaiser's window at a place from -1 to 1.
double kaiser(double place, double beta);

}  // namespace rush::audio
