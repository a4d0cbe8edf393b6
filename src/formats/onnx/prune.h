#pragma once

#include <span>
#include <string>

#include "formats/onnx/proto.h"

namespace rush::formats::onnx {

// Makes the values called `names` the graph's outputs.
void select_outputs(GraphProto& graph, std::span<const std::string> names);

enum class UnusedInputs : uint8_t { kKeep, kDrop };

// Leaves only the nodes and weights that the outputs need, in subgraphs too. The nodes are sorted.
void prune(GraphProto& graph, UnusedInputs unused_inputs);

}  // namespace rush::formats::onnx
