#pragma once

#include <cstddef>

#include "picture/picture.h"

// Changes that move or convert pixels without mixing them.
namespace rushlight::cli {

// Undoes one of EXIF's eight orientations.
Picture upright(const Picture& stored, int orientation);

bool has_transparency(const Picture& picture);
// Grey (1), RGB (3) or RGBA (4). Where alpha goes, white shows through.
Picture with_channels(Picture picture, size_t channels);

}  // namespace rushlight::cli
