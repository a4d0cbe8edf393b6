#pragma once

#include <utility>
#include <vector>

#include "ops/resizing.h"

namespace rush::ops {

// Resizing as PyTorch defines it, where sizes and scales may both be given and need not agree.
// Inputs: [batch, channels, ...], and the new size of each axis after the channels.
struct Upsample final : Resizing {
  enum class Mode : uint8_t {
    kNearest,
    kNearestExact,
    // These blend, and take float32 or float64.
    kLinear,
    kCubic,
    kLanczos,
  };
  struct Settings {
    Mode mode;
    bool align_corners = false;
    bool antialias = false;
    // Outputs for each input. Where one is missing or not positive, the sizes tell it.
    std::vector<double> scales;
    // How the input lies in PyTorch, whose kernels choose different neighbours.
    bool channels_last = false;
    // Weights are rounded to 16 bits, as they are for pictures of bytes.
    bool fixed_point = false;
  };

  explicit Upsample(Settings how) : settings(std::move(how)) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  std::vector<ResizedAxis> resized_axes(const Inputs& inputs) const override;
  AxisWeights weigh(const Inputs& inputs, const ResizedAxis& axis) const override;

  Settings settings;
};

}  // namespace rush::ops
