#pragma once

#include <array>

#include "vision/axis_filter.h"

namespace rush::vision {

// Results are uint8 tensors [height, width, channels], at the source's size.

// Takes a picture that covers the whole tensor, at any resolution, back to where the source has it.
// What the tensor did not show is 0.
Tensor restore(const Image& picture, const Placement& placement, Resampling resampling);

// The mask of these two has the image's size. RGBA, whose alpha is the mask's grey.
Tensor cut_out(const Image& image, const Image& mask);
// RGB. A grey mask lays `colour` on, as far as it is white. One in colour lays its own colours on,
// but for black.
Tensor overlay(const Image& image, const Image& mask, std::array<uint8_t, 3> colour,
               double opacity);

}  // namespace rush::vision
