#include "vision/masks.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "vision/converter.h"
#include "vision/picture_file.h"

namespace rush::vision {
namespace {

// The whole pixels of `frame` that are nearest to a rectangle: at least one.
Rect pixels_between(Point from, Point to, Size frame) {
  const auto edge = [](double place, int64_t low, int64_t high) {
    return std::clamp<int64_t>(std::llround(place), low, high);
  };
  const int64_t left = edge(from.x, 0, frame.width - 1);
  const int64_t top = edge(from.y, 0, frame.height - 1);
  return {left, top, edge(to.x, left + 1, frame.width) - left,
          edge(to.y, top + 1, frame.height) - top};
}

void check_same_size(const Image& image, const Image& mask) {
  if (image.size == mask.size) return;
  fail(ErrorKind::kBadInput, "the mask is {}x{}, but the image is {}x{}. Restore the mask first.",
       mask.size.width, mask.size.height, image.size.width, image.size.height);
}

}  // namespace

Tensor restore(const Image& picture, const Placement& placement, Resampling resampling) {
  const auto in_picture = [&](int64_t x, int64_t y) {
    return Point{
        static_cast<double>(x * picture.size.width) / static_cast<double>(placement.tensor.width),
        static_cast<double>(y * picture.size.height) /
            static_cast<double>(placement.tensor.height)};
  };
  const auto [x, y, width, height] = placement.filled;
  Conversion conversion = Conversion::plain(255);
  conversion.framing = {
      pixels_between(in_picture(x, y), in_picture(x + width, y + height), picture.size),
      placement.turn.inverse()};
  conversion.resampling = resampling;
  const Tensor result = Tensor::zeros(
      DType::kUint8,
      {placement.source.height, placement.source.width, picture.has_alpha ? 4 : picture.colours});
  const Rect shown = pixels_between(placement.shown_from, placement.shown_to, placement.source);
  Converter().convert(picture, conversion, Canvas::of(result, /*channels_last=*/true).part(shown));
  return result;
}

Tensor cut_out(const Image& image, const Image& mask) {
  check_same_size(image, mask);
  const Tensor result = packed_pixels(image, 4);
  const Tensor grey = packed_pixels(mask, 1);
  for (size_t pixel = 0, count = grey.bytes(); pixel < count; ++pixel) {
    uint8_t& alpha = result.data<uint8_t>()[pixel * 4 + 3];
    alpha = static_cast<uint8_t>((alpha * grey.data<uint8_t>()[pixel] + 127) / 255);
  }
  return result;
}

Tensor overlay(const Image& image, const Image& mask, std::array<uint8_t, 3> colour,
               double opacity) {
  check_same_size(image, mask);
  if (!(opacity >= 0 && opacity <= 1))
    fail(ErrorKind::kBadInput, "the opacity is {}. Give one from 0 to 1.", opacity);
  const Tensor result = packed_pixels(image, 3);
  const Tensor paint = packed_pixels(mask, mask.colours);
  const bool is_grey = mask.colours == 1;
  auto* pixel = result.data<uint8_t>();
  const uint8_t* const end = pixel + result.bytes();
  for (const auto* laid = paint.data<uint8_t>(); pixel != end; pixel += 3, laid += mask.colours) {
    const int cover = is_grey ? *laid : (laid[0] | laid[1] | laid[2]) != 0 ? 255 : 0;
    const double share = opacity * cover / 255;
    for (int c = 0; c < 3 && cover > 0; ++c) {
      const int wanted = is_grey ? colour[c] : laid[c];
      pixel[c] = static_cast<uint8_t>(std::lround(pixel[c] + (wanted - pixel[c]) * share));
    }
  }
  return result;
}

}  // namespace rush::vision
