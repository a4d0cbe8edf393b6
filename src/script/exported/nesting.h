#pragma once

// Between the nested values that a caller has and the flat ones that a program does.

#include <optional>
#include <vector>

#include "formats/torch/exported/program.h"

namespace rush::script::exported {

using torch::IValue;
using torch::exported::Input;
using torch::exported::Program;

// A value for each of the program's inputs, unless it is left out.
using GivenInputs = std::vector<std::optional<IValue>>;

// Any parameter may be given by position or by keyword.
GivenInputs flatten_arguments(const Program& program, std::vector<IValue> arguments,
                              std::vector<torch::Keyword> keywords);
// The keywords are named for the ports, and in their order.
GivenInputs place_inputs(const Program& program, std::vector<torch::Keyword> inputs);
IValue nest_results(const Program& program, const std::vector<IValue>& results);

}  // namespace rush::script::exported
