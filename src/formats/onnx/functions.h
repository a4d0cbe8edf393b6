#pragma once

#include "formats/onnx/proto.h"

namespace rush::formats::onnx {

// Puts each function's body in the place of every call to it, in subgraphs too.
void inline_functions(ModelProto& model);

}  // namespace rush::formats::onnx
