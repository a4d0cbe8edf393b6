#pragma once

#include <span>

#include "formats/onnx/draft.h"
#include "graph/graph.h"

namespace rush::formats::onnx {

// Writes a recorded graph, whose constants are folded, as ONNX's operators. `examples` has the type
// that each value had in one run. Where an input's port has free axes the ranks still hold, and the
// model fails for sizes that break what the recording assumed. What has no such form is reported
// all at once.
Draft export_graph(const Graph& graph, std::span<const TensorType> examples);

}  // namespace rush::formats::onnx
