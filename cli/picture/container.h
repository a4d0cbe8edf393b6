#pragma once

#include <string_view>

#include "picture/picture.h"

// What a JPEG or PNG file says around its pixels, read before any memory is taken for them.
namespace rushlight::cli {

struct Container {
  Size size;              // as stored
  bool complete = false;  // the file reaches its closing mark
  int orientation = 1;    // EXIF's, 1 to 8
};

Container read_container(std::string_view file);

}  // namespace rushlight::cli
