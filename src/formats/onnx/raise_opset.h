#pragma once

#include "formats/onnx/draft.h"

namespace rush::formats::onnx {

// Brings an older model to opset 13, the first with a scale for each channel.
void raise_to_opset_13(Draft& draft);

}  // namespace rush::formats::onnx
