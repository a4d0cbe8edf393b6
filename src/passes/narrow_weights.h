#pragma once

#include "graph/graph.h"

namespace rush::passes {

// Whether a node dequantises a constant, or widens a float16 one of two or more axes.
bool widens_weights(const Graph& graph, const Node& node);

}  // namespace rush::passes
