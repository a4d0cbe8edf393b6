#pragma once

#include "graph/graph.h"

namespace rush::ops {

// Gives the results of the node's first block if its one input is true, and otherwise those of the
// second. The planner puts the chosen block in its place, so it has no steps of its own.
struct If final : Operation {};

}  // namespace rush::ops
