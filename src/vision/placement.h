#pragma once

#include <cstdint>

#include "vision/image.h"

namespace rush::vision {

struct Rect {
  int64_t x = 0;
  int64_t y = 0;
  int64_t width = 0;
  int64_t height = 0;

  Size size() const { return {width, height}; }
  bool operator==(const Rect&) const = default;
};

// Which of a source's axes run backwards, and whether they then change places.
struct Turn {
  bool flips_x = false;
  bool flips_y = false;
  bool transposes = false;

  // Clockwise, and then from left to right. Throws unless it is by quarters.
  static Turn of(int degrees, bool mirrors);
  // What undoes one of EXIF's orientations, 1 to 8.
  static Turn of_exif(int orientation);
  Turn inverse() const { return transposes ? Turn{flips_y, flips_x, true} : *this; }
  Size applied_to(Size size) const { return transposes ? Size{size.height, size.width} : size; }
};

// The numbers are the C ABI's.
enum class Fit : uint8_t { kStretch, kLetterbox, kLetterboxCorner, kCentreCrop };

struct Framing {
  Rect crop;  // empty for all
  Turn turn;
  Fit fit = Fit::kStretch;
  double crop_share = 1;
};

// Along one of the source's axes: its pixels from `first` on are resized to `whole`, of which some
// are kept.
struct AxisMap {
  int64_t first;
  int64_t count;
  int64_t whole;
  int64_t first_kept;
  int64_t kept;

  double source_of(double kept_place) const {
    return static_cast<double>(first) + (static_cast<double>(first_kept) + kept_place) *
                                            static_cast<double>(count) / static_cast<double>(whole);
  }
  bool operator==(const AxisMap&) const = default;
};

struct Mapping {
  // Throws if the crop is not within the source.
  static Mapping of(Size source, Size target, const Framing& framing);

  AxisMap across;
  AxisMap down;
  Rect filled;  // of the target; the rest is padding
};

// Coordinates count from the top left corner, so a pixel's centre is at a half.
struct Point {
  double x;
  double y;
};

// Where a picture lies in a tensor; see rush_placement.
struct Placement {
  Point to_source(Point in_tensor) const;

  Size source;
  Size tensor;
  Point shown_from;
  Point shown_to;
  Rect filled;
  Turn turn;
};

}  // namespace rush::vision
