#include "vision/guess_range.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace rush::vision {
namespace {

constexpr Range kUnit = {0, 1};
constexpr Range kSigned = {-1, 1};
constexpr Range kByte = {0, 255};

// Networks overshoot at edges. A range still fits if at most kStrayShare of the values lie more
// than kSlack of its span outside it.
constexpr double kSlack = 0.1;
constexpr double kStrayShare = 0.02;
// Values more than a whole span outside are glitches only if this many show plainly for each.
// Otherwise they are the picture, as in a small mask of 0..255.
constexpr size_t kShownPerGlitch = 200;
constexpr double kPlainlyShown = 0.125;
// Logits lie on both sides of zero.
constexpr double kLeastNegativeShare = 0.05;
// Floats that stay below this are depths or scores sooner than a very dark picture of 0..255.
constexpr double kDimmestByte = 64;

bool fits(const Planes& planes, Range range) {
  // The slack below 0..255 would swallow logits, so there it shrinks with the largest value.
  const double below = range.high > 1 ? std::min(range.span(), planes.max) : range.span();

  const Range tolerated = {range.low - kSlack * below, range.high + kSlack * range.span()};
  size_t strays = 0;
  size_t glitches = 0;
  size_t shown = 0;
  for (size_t index = 0; index < planes.value_count(); ++index) {
    const double value = planes[index];
    if (!std::isfinite(value)) continue;
    if (value < range.low - below || value > range.high + range.span()) ++glitches;
    if (value < tolerated.low || value > tolerated.high) {
      ++strays;
    } else if (std::abs(value) > kPlainlyShown * range.high) {
      ++shown;
    }
  }
  return glitches * kShownPerGlitch <= shown &&
         static_cast<double>(strays) <= kStrayShare * static_cast<double>(planes.finite);
}

std::optional<Range> usual_range(const Planes& planes) {
  if (!is_floating(planes.dtype) && planes.max > 1) {
    return fits(planes, kByte) ? std::optional(kByte) : std::nullopt;
  }
  if (fits(planes, kUnit)) return kUnit;
  if (fits(planes, kSigned)) return kSigned;
  if (planes.max >= kDimmestByte && fits(planes, kByte)) return kByte;
  return std::nullopt;
}

bool channels_sum_to_one(const Planes& planes) {
  for (size_t pixel = 0; pixel < planes.pixel_count(); ++pixel) {
    double sum = 0;
    for (size_t channel = 0; channel < planes.channels; ++channel) sum += planes.at(pixel, channel);
    if (std::abs(sum - 1) > 0.01) return false;
  }
  return true;
}

// What ArgMax gives.
bool holds_class_numbers(const Planes& planes) {
  return planes.channels == 1 && (planes.dtype == DType::kInt64 || planes.dtype == DType::kInt32) &&
         planes.min >= 0 && planes.max > 1 && planes.max < kByte.high;
}

}  // namespace

OutputRange guess_range(const Planes& planes) {
  if (planes.channels == 2 || planes.channels > 4 || holds_class_numbers(planes)) {
    return {OutputRange::kClasses};
  }
  const std::optional<Range> range = usual_range(planes);
  if (planes.channels == 4 && (!range || range->low < 0 || channels_sum_to_one(planes))) {
    return {OutputRange::kClasses};
  }
  if (range) return {OutputRange::kFixed, *range};
  const bool logits = planes.channels == 1 && is_floating(planes.dtype) &&
                      planes.min < std::min(-kLeastNegativeShare * planes.max, 0.0);
  return {logits ? OutputRange::kLogits : OutputRange::kMinMax};
}

}  // namespace rush::vision
