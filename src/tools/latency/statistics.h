#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace rush::tools {

// Interpolates between neighbours, as NumPy does. There must be a sample.
inline double percentile_of_sorted(std::span<const double> samples, double percent) {
  const double place = percent / 100 * static_cast<double>(samples.size() - 1);
  const auto below = static_cast<size_t>(place);
  const size_t above = std::min(below + 1, samples.size() - 1);
  return std::lerp(samples[below], samples[above], place - static_cast<double>(below));
}

inline double median_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return percentile_of_sorted(samples, 50);
}

}  // namespace rush::tools
