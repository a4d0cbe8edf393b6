#pragma once

#include <string>
#include <string_view>

#include "picture/picture.h"

namespace rushlight::cli {

struct DecodedPicture {
  Picture picture;  // upright, as a viewer shows it
  bool turned;      // whether EXIF data asked for that
};

// `file` holds a JPEG or a PNG; `path` is for messages.
DecodedPicture decode_picture(std::string_view file, const std::string& path);

// These take 8-bit pictures. A JPEG has no transparency, so white shows through.
std::string encode_png(const Picture& picture);
std::string encode_jpeg(const Picture& picture);

}  // namespace rushlight::cli
