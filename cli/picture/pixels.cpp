#include "picture/pixels.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace rushlight::cli {
namespace {

struct Orientation {
  bool transposed;
  bool right_to_left;  // how the stored picture is read
  bool bottom_to_top;
};
constexpr auto kOrientations = std::to_array<Orientation>({
    {false, false, false},
    {false, true, false},
    {false, true, true},
    {false, false, true},
    {true, false, false},
    {true, false, true},
    {true, true, true},
    {true, true, false},
});

using Rgba = std::array<uint64_t, 4>;

Rgba read_pixel(const Picture& picture, size_t pixel) {
  const uint16_t* samples = &picture.samples[pixel * picture.channels];
  const uint64_t alpha = picture.has_alpha() ? samples[picture.channels - 1] : picture.white;
  if (picture.channels < 3) return {samples[0], samples[0], samples[0], alpha};
  return {samples[0], samples[1], samples[2], alpha};
}

Rgba over_white(const Rgba& pixel, uint64_t white) {
  const auto blend = [&](uint64_t colour) {
    return (colour * pixel[3] + white * (white - pixel[3]) + white / 2) / white;
  };
  return {blend(pixel[0]), blend(pixel[1]), blend(pixel[2]), white};
}

// ITU-R BT.601, in 16-bit fixed point.
uint64_t luma(const Rgba& pixel) {
  return (19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + 0x8000) >> 16U;
}

}  // namespace

Picture upright(const Picture& stored, int orientation) {
  const Orientation& how = kOrientations.at(static_cast<size_t>(orientation - 1));
  const Size size = how.transposed ? Size{stored.height, stored.width} : stored.size();
  Picture shown(size, stored.channels, stored.white);
  for (int64_t y = 0; y < stored.height; ++y) {
    const int64_t down = how.bottom_to_top ? stored.height - 1 - y : y;
    for (int64_t x = 0; x < stored.width; ++x) {
      const int64_t across = how.right_to_left ? stored.width - 1 - x : x;
      const size_t target =
          how.transposed ? shown.offset(down, across) : shown.offset(across, down);
      std::copy_n(&stored.samples[stored.offset(x, y)], stored.channels, &shown.samples[target]);
    }
  }
  return shown;
}

bool has_transparency(const Picture& picture) {
  if (!picture.has_alpha()) return false;
  for (size_t pixel = 0; pixel < picture.pixel_count(); ++pixel) {
    if (read_pixel(picture, pixel)[3] != picture.white) return true;
  }
  return false;
}

Picture with_channels(Picture picture, size_t channels) {
  if (picture.channels == channels) return picture;
  Picture result(picture.size(), channels, picture.white);
  for (size_t index = 0; index < picture.pixel_count(); ++index) {
    Rgba pixel = read_pixel(picture, index);
    if (channels < 4 && pixel[3] != picture.white) pixel = over_white(pixel, picture.white);
    if (channels == 1) pixel[0] = luma(pixel);
    for (size_t channel = 0; channel < channels; ++channel) {
      result.samples[index * channels + channel] = static_cast<uint16_t>(pixel[channel]);
    }
  }
  return result;
}

}  // namespace rushlight::cli
