#pragma once

#include "base/mapped_file.h"
#include "base/value.h"

namespace rush::formats::onnx {

// What a model says about itself, as the dict that rush_model_get_metadata describes.
ValuePtr read_metadata(Bytes bytes);

}  // namespace rush::formats::onnx
