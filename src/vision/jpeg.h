#pragma once

#include <string_view>

#include "base/tensor.h"

namespace rush::vision {

// uint8 [height, width, channels], grey or RGB, as it is stored.
Tensor decode_jpeg(std::string_view file);

}  // namespace rush::vision
