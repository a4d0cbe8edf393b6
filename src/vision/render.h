#pragma once

#include "vision/guess_range.h"

namespace rush::vision {

// Why a picture may show little. The numbers are the C ABI's; see rush_rendering_flaw.
enum class Flaw : uint8_t {
  kNone,
  kOneValue,
  kOneClass,
  kStretched,
  kDark,
  kFlat,
  kMostlyBlack,
  kMostlyWhite,
  kHidden
};

struct Rendering {
  Tensor pixels;  // uint8 [height, width, channels]
  OutputRange range;
  Flaw flaw = Flaw::kNone;
  Range usual;  // for kStretched: the range that would have been all but black
  size_t classes = 0;
  int64_t lowest_class = 0;
};

// Throws if no value is finite.
Rendering render(const Planes& planes, OutputRange range, bool is_bgr);

}  // namespace rush::vision
