#pragma once

#include <string_view>

#include "vision/image.h"

// What a JPEG or PNG file says around its pixels, read before any memory is taken for them.
namespace rush::vision {

struct Container {
  Size size;              // as stored
  bool complete = false;  // the file reaches its closing mark
  bool is_intact = true;  // as far as checksums tell
  int orientation = 1;    // EXIF's, 1 to 8
};

inline bool is_jpeg(std::string_view file) { return file.starts_with("\xff\xd8\xff"); }
// Of a JPEG, or else of a PNG.
Container read_container(std::string_view file);

}  // namespace rush::vision
