#pragma once

#include "formats/onnx/tensor_reader.h"
#include "graph/graph.h"

namespace rush::formats::onnx {

// Lowers an ONNX model onto the graph. Whatever is unsupported is reported all at once.
Graph import_model(const Source& source);
// The same for one that is parsed already.
Graph import_model(ModelProto model, const Source& source);

}  // namespace rush::formats::onnx
