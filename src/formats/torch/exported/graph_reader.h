#pragma once

#include <vector>

#include "formats/torch/exported/json.h"
#include "formats/torch/exported/program.h"

namespace rush::torch::exported {

// Writes a graph's nodes as steps, given an operand for each of its inputs, and returns one for
// each of its outputs.
std::vector<Operand> read_graph(const Json& graph, const std::vector<Operand>& inputs,
                                const BlockWriter& writer, Inventory& inventory);

}  // namespace rush::torch::exported
