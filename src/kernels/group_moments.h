#pragma once

#include "base/team.h"
#include "kernels/kernel_set.h"

namespace rush::kernels {

// The mean and variance of each group of channels in each image of [images][pixels][channels].
// Chunks of pixels are measured while in cache and merged in a fixed order, so the input is read
// from memory once and the result does not depend on the threads.
class GroupMoments {
 public:
  struct Geometry {
    int64_t images;
    int64_t pixels;
    int64_t channels;
    int64_t groups;
    ptrdiff_t pixel_stride;
  };
  struct Moments {
    double mean;
    double variance;
  };

  GroupMoments(const KernelSet& kernels, const Geometry& geometry);

  // Floats that measure() writes and merge() reads.
  int64_t partial_size() const { return geometry_.images * chunks_ * 2 * geometry_.channels; }
  void measure(const float* input, float* partials, const Team& team) const;
  Moments merge(const float* partials, int64_t image, int64_t group) const;

 private:
  int64_t pixels_in(int64_t chunk) const;

  const KernelSet& kernels_;
  Geometry geometry_;
  int64_t chunk_pixels_;
  int64_t chunks_;
};

}  // namespace rush::kernels
