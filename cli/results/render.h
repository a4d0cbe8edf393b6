#pragma once

#include <string>
#include <vector>

#include "rushlight/vision.hpp"

namespace rushlight::cli {

struct Rendering {
  Value pixels;
  std::string range;    // as --output-range would name it
  std::string account;  // "values -0.05..1.08, shown as 0..1"
  std::vector<std::string> warnings;
};

// Whether a tensor of this shape has a height and a width, unlike a list of scores.
bool is_picture_shaped(Dims shape);
// The first picture in a picture-shaped tensor. Fails if it holds no finite value.
Rendering render_output(const Value& tensor, const vision::RenderOptions& options);

}  // namespace rushlight::cli
