#pragma once

#include <string>
#include <vector>

#include "options.h"
#include "picture/picture.h"
#include "rushlight/rushlight.hpp"

namespace rushlight::cli {

struct RenderOptions {
  OutputRange range{};
  bool bgr = false;
  bool channels_last = false;  // where the shape alone does not tell
};

struct Rendering {
  Picture picture;
  std::string range;    // as --output-range would name it
  std::string account;  // "values -0.05..1.08, shown as 0..1"
  std::vector<std::string> warnings;
};

// Whether a tensor of this shape has a height and a width, unlike a list of scores.
bool is_picture_shaped(Dims shape);

// The first picture in a dense, picture-shaped tensor. Fails if it holds no finite value.
Rendering render(const Value& tensor, const RenderOptions& options);

}  // namespace rushlight::cli
