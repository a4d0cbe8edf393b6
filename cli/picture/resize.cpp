#include "picture/resize.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace rushlight::cli {
namespace {

double triangle(double distance) { return std::max(0.0, 1 - distance); }

// Keys's cubic with a = -0.5.
double cubic(double distance) {
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  if (distance < 2) return ((2.5 - 0.5 * distance) * distance - 4) * distance + 2;
  return 0;
}

// The run of source pixels that one result pixel mixes.
struct Taps {
  int64_t first = 0;
  std::vector<double> weights;
};

std::vector<Taps> plan_axis(int64_t source, int64_t whole, int64_t kept, Filter filter) {
  const double step = static_cast<double>(source) / static_cast<double>(whole);
  const double spread = std::max(step, 1.0);  // widening the filter is what antialiases
  const double reach = spread * (filter == Filter::kBicubic ? 2 : 1);
  const auto weigh = filter == Filter::kBicubic ? cubic : triangle;
  // Halves go to the even side, as in torchvision's CenterCrop.
  double position = std::nearbyint(static_cast<double>(whole - kept) / 2) + 0.5;

  std::vector<Taps> plan(static_cast<size_t>(kept));
  for (Taps& taps : plan) {
    const double centre = position * step;
    position += 1;
    taps.first = std::max<int64_t>(0, std::llround(centre - reach));
    const int64_t end = std::min<int64_t>(source, std::llround(centre + reach));
    for (int64_t index = taps.first; index < end; ++index) {
      taps.weights.push_back(weigh(std::abs(static_cast<double>(index) + 0.5 - centre) / spread));
    }
    const double total = std::accumulate(taps.weights.begin(), taps.weights.end(), 0.0);
    for (double& weight : taps.weights) weight /= total;
  }
  return plan;
}

uint16_t to_sample(double value, uint16_t white) {
  return static_cast<uint16_t>(std::clamp<double>(value + 0.5, 0, white));
}

uint16_t mix(const Picture& source, size_t start, size_t stride, const Taps& taps) {
  double sum = 0;
  for (size_t tap = 0; tap < taps.weights.size(); ++tap) {
    sum += taps.weights[tap] * source.samples[start + tap * stride];
  }
  return to_sample(sum, source.white);
}

// Only the rows from `top` to `bottom`.
Picture resize_across(const Picture& source, const std::vector<Taps>& columns, int64_t top,
                      int64_t bottom) {
  Picture result({std::ssize(columns), bottom - top}, source.channels, source.white);
  auto next = result.samples.begin();
  for (int64_t y = top; y < bottom; ++y) {
    for (const Taps& taps : columns) {
      for (size_t channel = 0; channel < source.channels; ++channel) {
        *next++ = mix(source, source.offset(taps.first, y) + channel, source.channels, taps);
      }
    }
  }
  return result;
}

// `band` holds the rows from `top` on.
Picture resize_down(const Picture& band, const std::vector<Taps>& rows, int64_t top) {
  Picture result({band.width, std::ssize(rows)}, band.channels, band.white);
  const size_t row_size = band.offset(0, 1);
  auto next = result.samples.begin();
  for (const Taps& taps : rows) {
    for (size_t sample = 0; sample < row_size; ++sample) {
      *next++ = mix(band, band.offset(0, taps.first - top) + sample, row_size, taps);
    }
  }
  return result;
}

// Colours are mixed weighted by alpha, so that those of hidden pixels do not bleed in.
void scale_by_alpha(Picture& picture, bool undo) {
  if (!picture.has_alpha()) return;
  for (size_t start = 0; start < picture.samples.size(); start += picture.channels) {
    const size_t alpha = start + picture.channels - 1;
    const double opacity = static_cast<double>(picture.samples[alpha]) / picture.white;
    const double factor = undo && opacity > 0 ? 1 / opacity : opacity;
    for (size_t colour = start; colour < alpha; ++colour) {
      picture.samples[colour] = to_sample(picture.samples[colour] * factor, picture.white);
    }
  }
}

}  // namespace

Picture resize(Picture picture, Size whole, Size kept, Filter filter) {
  if (whole == picture.size() && kept == whole) return picture;
  const std::vector<Taps> columns = plan_axis(picture.width, whole.width, kept.width, filter);
  const std::vector<Taps> rows = plan_axis(picture.height, whole.height, kept.height, filter);
  const int64_t top = rows.front().first;
  const int64_t bottom = rows.back().first + std::ssize(rows.back().weights);
  scale_by_alpha(picture, false);
  Picture result = resize_down(resize_across(picture, columns, top, bottom), rows, top);
  scale_by_alpha(result, true);
  return result;
}

Size size_before_crop(Size picture, Size kept, double fraction) {
  const auto widened = [&](int64_t side) {
    return static_cast<int64_t>(static_cast<double>(side) / fraction + 1e-9);
  };
  if (kept.width * picture.height >= kept.height * picture.width) {
    const int64_t width = widened(kept.width);
    return {width, width * picture.height / picture.width};
  }
  const int64_t height = widened(kept.height);
  return {height * picture.width / picture.height, height};
}

}  // namespace rushlight::cli
