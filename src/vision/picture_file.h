#pragma once

#include <string>
#include <string_view>

#include "vision/image.h"

namespace rush::vision {

struct DecodedPicture {
  // uint8 or uint16, [height, width, channels]: grey, grey and alpha, RGB or RGBA.
  Tensor pixels;
  int orientation;  // what EXIF data asked for, 1 to 8
};

// Of a JPEG or a PNG. With `turns_upright`, as a viewer shows it.
DecodedPicture decode_picture(std::string_view file, bool turns_upright);

// Both have 8 bits. A JPEG has no transparency, so white shows through.
std::string encode_png(const Image& image);
std::string encode_jpeg(const Image& image, int quality);

// A uint8 tensor [height, width, channels], with 1, 3 or 4 of those.
Tensor packed_pixels(const Image& image, int channels);
// Of pixels as they are decoded. White shows through where there was alpha.
Tensor laid_on_white(const Tensor& pixels);

}  // namespace rush::vision
