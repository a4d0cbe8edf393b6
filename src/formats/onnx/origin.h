#pragma once

#include <string>

#include "formats/onnx/proto.h"
#include "graph/graph.h"

namespace rush::formats::onnx {

// Its operation is "Conv", or "com.microsoft::Gelu".
Origin origin_of(const NodeProto& node);
// `node "conv1" (model.py, line 12)`
std::string place_of(const NodeProto& node);

}  // namespace rush::formats::onnx
