#pragma once

#include <span>

#include "vision/placement.h"

namespace rush::vision {

// Tensors that these take are dense float32.

// The numbers are the C ABI's.
enum class Activation : uint8_t { kNone, kSoftmax, kSigmoid };
void activate(std::span<float> scores, Activation activation);

struct Ranked {
  Tensor values;
  Tensor indices;
};
// Along the last axis, the highest first; of equals, the earlier. Throws for NaN.
Ranked top_k(const Tensor& scores, int64_t count, Activation activation);

// [..., height, width] to [..., 3]: where each map is highest, to a fraction of a cell, and its
// value there. Places are in the map's own cells or, with a placement, in the source's pixels.
Tensor find_keypoints(const Tensor& heat_maps, const Placement* placement);

}  // namespace rush::vision
