#pragma once

#include <string_view>

// What a JPEG or PNG file says around its pixels, and the decoder does not tell.
namespace rushlight::cli {

struct Container {
  bool complete = false;  // the file reaches its closing mark
  int orientation = 1;    // EXIF's, 1 to 8
};

Container read_container(std::string_view file);

}  // namespace rushlight::cli
