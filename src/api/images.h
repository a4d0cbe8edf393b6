#pragma once

// The structs of vision.h, checked, as the library holds them.

#include "rushlight/vision.h"
#include "vision/converter.h"

namespace rush::api {

vision::Image image_from_c(const rush_image* theirs, const char* name = "image");
// See rush_image_of_pixels.
const Tensor& pixels_in(const rush_value* pixels);
vision::Interpolation interpolation_from_c(const rush_interpolation& interpolation);
vision::Placement placement_from_c(const rush_placement* theirs);

}  // namespace rush::api
