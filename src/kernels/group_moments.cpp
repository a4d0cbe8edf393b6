#include "kernels/group_moments.h"

#include <algorithm>

#include "base/shape.h"

namespace rush::kernels {
namespace {

constexpr int64_t kChunkFloats = int64_t{16} * 1024;
constexpr int64_t kFewestChunkPixels = 128;

}  // namespace

GroupMoments::GroupMoments(const KernelSet& kernels, const Geometry& geometry)
    : kernels_(kernels),
      geometry_(geometry),
      chunk_pixels_(std::max(kChunkFloats / geometry.channels, kFewestChunkPixels)),
      chunks_(ceil_div(geometry.pixels, chunk_pixels_)) {}

int64_t GroupMoments::pixels_in(int64_t chunk) const {
  return std::min(chunk_pixels_, geometry_.pixels - chunk * chunk_pixels_);
}

void GroupMoments::measure(const float* input, float* partials, const Team& team) const {
  const Geometry& g = geometry_;
  const int64_t cycles = g.images * g.pixels * g.channels / 2;
  team.for_ranges(g.images * chunks_, cycles, [&](int64_t begin, int64_t end, int /*thread*/) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t chunk = task % chunks_;
      const int64_t pixel = task / chunks_ * g.pixels + chunk * chunk_pixels_;
      float* means = partials + task * 2 * g.channels;
      kernels_.column_moments(
          {input + pixel * g.pixel_stride, g.pixel_stride, pixels_in(chunk), g.channels}, means,
          means + g.channels);
    }
  });
}

GroupMoments::Moments GroupMoments::merge(const float* partials, int64_t image,
                                          int64_t group) const {
  const Geometry& g = geometry_;
  const int64_t width = g.channels / g.groups;
  const auto average = [&](const auto& term) {
    double total = 0;
    for (int64_t chunk = 0; chunk < chunks_; ++chunk) {
      const float* means = partials + (image * chunks_ + chunk) * 2 * g.channels + group * width;
      const auto pixels = static_cast<double>(pixels_in(chunk));
      for (int64_t i = 0; i < width; ++i) total += term(pixels, means[i], means[g.channels + i]);
    }
    return total / static_cast<double>(g.pixels * width);
  };
  const double mean = average([](double pixels, double part, double) { return pixels * part; });
  return {mean, average([&](double pixels, double part, double squares) {
            return squares + pixels * (part - mean) * (part - mean);
          })};
}

}  // namespace rush::kernels
