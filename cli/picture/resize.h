#pragma once

#include <cstdint>

#include "picture/picture.h"

namespace rushlight::cli {

enum class Filter : uint8_t { kBilinear, kBicubic };

// Resizes to `whole` and keeps the central `kept`, computing only that part. Antialiased, and
// rounded as Pillow rounds, since that is what most models saw in training.
Picture resize(Picture picture, Size whole, Size kept, Filter filter);

// The size, in the picture's own proportions, at which `kept` takes up `fraction` of its tighter
// side. torchvision's Resize(256), CenterCrop(224) is a fraction of 0.875.
Size size_before_crop(Size picture, Size kept, double fraction);

}  // namespace rushlight::cli
