#pragma once

#include "formats/onnx/node_context.h"
#include "ops/window.h"

namespace rush::formats::onnx {

// The strides, dilations and padding that convolutions and pools spell alike.
ops::Window window_of(NodeContext& node);

}  // namespace rush::formats::onnx
