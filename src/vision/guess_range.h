#pragma once

#include "vision/planes.h"

namespace rush::vision {

struct Range {
  double low = 0;
  double high = 1;

  double span() const { return high - low; }
};

// How a tensor's values become brightness or colour. The numbers are the C ABI's.
struct OutputRange {
  enum Kind : uint8_t { kAutomatic, kFixed, kMinMax, kLogits, kClasses };
  Kind kind = kAutomatic;
  Range fixed{};
};

// What the values most likely mean; never kAutomatic.
OutputRange guess_range(const Planes& planes);

}  // namespace rush::vision
