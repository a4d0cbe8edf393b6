#pragma once

#include "formats/onnx/proto.h"

namespace rush::formats::onnx {

// Puts the nodes, in subgraphs too, in an order in which they can run. ONNX asks that of a file,
// but tools that edit models often just append theirs. A sorted graph keeps its order.
void sort_nodes(GraphProto& graph);

}  // namespace rush::formats::onnx
