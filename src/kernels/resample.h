#pragma once

#include <array>
#include <vector>

#include "base/team.h"
#include "kernels/kernel_set.h"

namespace rush::kernels {

// Each output along an axis is a weighted sum of `taps` inputs.
struct AxisFilter {
  int64_t inputs = 1;
  int64_t taps = 1;
  std::vector<ptrdiff_t> indices{0};
  std::vector<float> weights{1};

  int64_t outputs() const { return std::ssize(weights) / taps; }
};

// Resamples the two middle axes of [images][rows][columns][channels]. Each output row is blended
// down into scratch and then across, so nothing of the image's size is stored in between.
class Resample {
 public:
  // Of images, rows and columns. Channels are consecutive.
  using Strides = std::array<ptrdiff_t, 3>;

  struct Geometry {
    int64_t images;
    int64_t channels;
    AxisFilter rows;
    AxisFilter columns;
    Strides input;
    Strides output;
  };

  Resample(const KernelSet& kernels, Geometry geometry);

  size_t scratch_bytes() const;
  void run(const float* input, float* output, const Team& team) const;

 private:
  void blend_down(const float* image, int64_t row, float* line) const;

  const KernelSet& kernels_;
  Geometry geometry_;  // with the filters' indices turned into offsets
};

}  // namespace rush::kernels
