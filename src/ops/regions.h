#pragma once

// Pools over regions of interest. Each region is cut into bins, and each bin becomes a pixel.

#include "ops/op.h"

namespace rush::ops {

// Inputs: [batch, channels, height, width], the regions [count, 4] as x1, y1, x2, y2, and the index
// of each one's image. Output: [count, channels, rows, columns].
struct RegionPool : Op {
  DType result_dtype(std::span<const DType> inputs) const final;
  std::vector<Dims> infer(const Inputs& inputs) const final;

  int64_t rows = 1;
  int64_t columns = 1;
  float scale = 1;  // from the regions' coordinates to the image's
};

// Each bin is sampled bilinearly at evenly spaced points.
struct RoiAlign final : RegionPool {
  // The maximum is ONNX's: that of the four weighted pixels of every sample, not of their sums.
  enum class Kind : uint8_t { kAverage, kMax };

  void plan(StepBuilder& builder) const override;

  Kind kind = Kind::kAverage;
  int64_t samples = 0;  // along a bin's side; 0 for as many as it has pixels
  // Pixels' centres lie at halves. Otherwise they lie at whole numbers, and no region is less than
  // a pixel wide.
  bool half_pixel = true;
};

// Regions and bins are rounded to whole pixels. An empty bin gives 0.
struct RoiMaxPool final : RegionPool {
  void plan(StepBuilder& builder) const override;
};

}  // namespace rush::ops
