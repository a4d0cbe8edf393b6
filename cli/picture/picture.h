#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rushlight::cli {

// Larger pictures are refused, coming in and going out.
inline constexpr int64_t kMostPixels = 200'000'000;

struct Size {
  int64_t width = 0;
  int64_t height = 0;

  bool within_limit() const { return height == 0 || width <= kMostPixels / height; }
  bool operator==(const Size&) const = default;
};

struct Range {
  double low = 0;
  double high = 1;

  double span() const { return high - low; }
};

// Rows from the top, channels last: grey, grey and alpha, RGB or RGBA.
struct Picture {
  Picture(Size size, size_t channel_count, uint16_t brightest = 255)
      : width(size.width),
        height(size.height),
        channels(channel_count),
        white(brightest),
        samples(pixel_count() * channels) {}

  Size size() const { return {width, height}; }
  size_t pixel_count() const { return static_cast<size_t>(width * height); }
  bool has_alpha() const { return channels % 2 == 0; }
  size_t offset(int64_t x, int64_t y) const {
    return static_cast<size_t>(y * width + x) * channels;
  }

  int64_t width;
  int64_t height;
  size_t channels;
  uint16_t white;  // 255 or 65535
  std::vector<uint16_t> samples;
};

}  // namespace rushlight::cli
