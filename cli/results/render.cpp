#include "results/render.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "common/failure.h"
#include "common/text.h"
#include "results/guess_range.h"
#include "results/planes.h"

namespace rushlight::cli {
namespace {

// In levels out of 255: darker than this looks black, and less contrast than this looks flat.
constexpr uint16_t kDarkest = 32;
constexpr uint16_t kLeastContrast = 8;
// A picture with fewer than one sample in this many off black, or off white, looks blank.
constexpr size_t kSparsest = 500;

uint16_t to_level(double fraction) {
  if (std::isnan(fraction)) return 0;
  return static_cast<uint16_t>(std::lround(std::clamp(fraction, 0.0, 1.0) * 255));
}

// ---- Classes ----

// Class 0, usually the background, is black. Steps of the golden ratio keep the others' hues apart.
std::array<uint16_t, 3> class_colour(int64_t number) {
  if (number == 0) return {0, 0, 0};
  const double hue = static_cast<double>(number - 1) * 0.6180339887;
  const double brightness = number % 2 == 1 ? 1 : 0.75;
  const auto level = [&](double peak) {
    const double distance = std::abs(std::remainder(hue - peak, 1.0));
    return to_level(brightness * std::clamp(2 - 6 * distance, 0.15, 1.0));
  };
  return {level(0), level(1.0 / 3), level(2.0 / 3)};
}

int64_t class_at(const Planes& planes, size_t pixel) {
  if (planes.channels == 1) {
    const double number = planes.at(pixel, 0);
    return std::abs(number) < 1e15 ? std::llround(number) : 0;
  }
  size_t best = 0;
  double highest = -std::numeric_limits<double>::infinity();
  for (size_t channel = 0; channel < planes.channels; ++channel) {
    if (const double score = planes.at(pixel, channel); score > highest) {
      highest = score;
      best = channel;
    }
  }
  return static_cast<int64_t>(best);
}

Rendering render_classes(const Planes& planes) {
  Rendering result{Picture(planes.size, 3), "classes", {}, {}};
  std::set<int64_t> present;
  for (size_t pixel = 0; pixel < planes.pixel_count(); ++pixel) {
    const int64_t number = class_at(planes, pixel);
    present.insert(number);
    std::ranges::copy(class_colour(number), &result.picture.samples[pixel * 3]);
  }
  result.account =
      fmt::format("shown as classes, a colour for {} ({} present; 0 is black)",
                  planes.channels == 1 ? "each number"
                                       : fmt::format("the highest of {} scores", planes.channels),
                  present.size());
  if (present.size() == 1) {
    result.warnings.push_back(
        fmt::format("every pixel is of class {}, so the picture is one colour.", *present.begin()));
  }
  return result;
}

// ---- Brightness ----

template <class ToFraction>
Picture shade(const Planes& planes, bool bgr, const ToFraction& to_fraction) {
  Picture picture(planes.size, planes.channels);
  auto next = picture.samples.begin();
  for (size_t pixel = 0; pixel < planes.pixel_count(); ++pixel) {
    for (size_t channel = 0; channel < planes.channels; ++channel) {
      const size_t source = bgr && planes.channels >= 3 && channel < 3 ? 2 - channel : channel;
      *next++ = to_level(to_fraction(planes.at(pixel, source)));
    }
  }
  return picture;
}

Rendering render_brightness(const Planes& planes, const OutputRange& choice, bool bgr) {
  if (planes.channels == 2 || planes.channels > 4) {
    fail(
        "an output of {} channels can only be shown as classes. Leave out --output-range, or write "
        "a .npy file.",
        planes.channels);
  }
  if (choice.kind == OutputRange::kLogits) {
    const auto sigmoid = [](double value) { return 1 / (1 + std::exp(-value)); };
    return {shade(planes, bgr, sigmoid), "logits", "shown as logits, through a sigmoid", {}};
  }
  const bool fixed = choice.kind == OutputRange::kFixed;
  const Range range = fixed ? choice.fixed : Range{planes.statistics.min, planes.statistics.max};
  Picture picture = shade(planes, bgr, [&](double value) {
    return range.span() > 0 ? (value - range.low) / range.span() : 0.5;
  });
  if (!fixed) return {std::move(picture), "minmax", "stretched from black to white (minmax)", {}};
  const std::string name = fmt::format("{}..{}", range.low, range.high);
  return {std::move(picture), name, "shown as " + name, {}};
}

struct Levels {
  uint16_t darkest = 255;
  uint16_t brightest = 0;
  uint16_t most_opaque = 0;
  size_t not_black = 0;
  size_t not_white = 0;
};

Levels levels_of(const Picture& picture) {
  Levels levels{.most_opaque = picture.has_alpha() ? uint16_t{0} : picture.white};
  for (size_t index = 0; index < picture.samples.size(); ++index) {
    const uint16_t level = picture.samples[index];
    if (picture.has_alpha() && index % 4 == 3) {
      levels.most_opaque = std::max(levels.most_opaque, level);
    } else {
      levels.darkest = std::min(levels.darkest, level);
      levels.brightest = std::max(levels.brightest, level);
      if (level >= kLeastContrast) ++levels.not_black;
      if (level + kLeastContrast <= picture.white) ++levels.not_white;
    }
  }
  return levels;
}

// Sees to it that the picture shows something, or else says why it does not.
Rendering render_visibly(const Planes& planes, const OutputRange& choice,
                         const RenderOptions& options) {
  Rendering result = render_brightness(planes, choice, options.bgr);
  const Levels levels = levels_of(result.picture);
  const bool dark = levels.brightest < kDarkest;
  if (planes.statistics.min == planes.statistics.max) {
    result.warnings.push_back(
        fmt::format("every value is {:.4g}, so the picture is one shade. Check the input and its "
                    "normalisation.",
                    planes.statistics.min));
  } else if (dark && options.range.kind == OutputRange::kAutomatic) {
    const std::string usual = result.range;
    result = render_brightness(planes, {OutputRange::kMinMax}, options.bgr);
    result.warnings.push_back(fmt::format(
        "as {0} the picture would be all but black, so it was stretched. If black is right, as for "
        "an empty mask, give --output-range {0}.",
        usual));
  } else if (dark || levels.brightest - levels.darkest < kLeastContrast) {
    result.warnings.push_back(
        fmt::format("as {} the picture is all but {}. Give --output-range minmax to stretch it.",
                    result.range, dark ? "black" : "flat"));
  } else if (std::min(levels.not_black, levels.not_white) * kSparsest < planes.value_count()) {
    result.warnings.push_back(
        fmt::format("as {} the picture is {} but for a few pixels. If they are outliers, give "
                    "--output-range LOW..HIGH.",
                    result.range, levels.not_black < levels.not_white ? "black" : "white"));
  } else if (levels.most_opaque < kDarkest) {
    result.warnings.emplace_back(
        "the fourth channel, taken as alpha, hides the picture. If the channels are scores, give "
        "--output-range classes.");
  }
  return result;
}

}  // namespace

bool is_picture_shaped(Dims shape) {
  const Dims last = shape.last(std::min<size_t>(shape.size(), 3));
  return std::ranges::count(shape, 0) == 0 && last.size() >= 2 &&
         std::ssize(last) - std::ranges::count(last, 1) >= 2;
}

Rendering render(const Value& tensor, const RenderOptions& options) {
  const Planes planes(tensor, options.channels_last);
  const Statistics& seen = planes.statistics;
  if (!planes.size.within_limit()) {
    fail("a picture of {}x{} is past the limit of {} pixels. Write a .npy file instead.",
         planes.size.width, planes.size.height, format_count(kMostPixels));
  }
  if (seen.finite == 0) {
    fail(
        "every value of the output is NaN or infinite, so there is no picture to write. Check the "
        "input and its normalisation.");
  }
  const OutputRange choice =
      options.range.kind == OutputRange::kAutomatic ? guess_range(planes) : options.range;
  Rendering result = choice.kind == OutputRange::kClasses ? render_classes(planes)
                                                          : render_visibly(planes, choice, options);
  result.account = fmt::format("values {:.4g}..{:.4g}, {}", seen.min, seen.max, result.account);
  if (const size_t count = planes.numbers.size() / planes.value_count(); count > 1) {
    result.warnings.push_back(fmt::format(
        "the output holds {} pictures, and only the first is written. A .npy file takes all.",
        count));
  }
  return result;
}

}  // namespace rushlight::cli
