#pragma once

// A program's face: its parameters, and the leaves of what it takes and gives.

#include <vector>

#include "formats/torch/exported/json.h"
#include "formats/torch/exported/program.h"

namespace rush::torch::exported {

// An input or an output of the graph that is the user's.
struct Leaf {
  Json argument;
  std::string name;  // the graph's; may be empty
};

// These fill in the parameters and the inputs, and the result and the outputs. `file` is the whole
// document.
void describe_inputs(const Json& file, const std::vector<Leaf>& leaves, Program& program);
void describe_outputs(const Json& file, const std::vector<Leaf>& leaves, Program& program);

// "(x: Tensor, n: int = 3) -> Dict[str, Tensor]"
std::string signature_text(const Program& program);

}  // namespace rush::torch::exported
