#pragma once

// An exported program is right only for inputs like those that it was traced with. Sizes are
// compared as SymInts, so a recording serves no inputs that these would refuse.

#include <vector>

#include "script/exported/evaluator.h"
#include "script/exported/nesting.h"

namespace rush::script::exported {

// Checks types, constants and each size, and gives the values of the program's inputs.
std::vector<IValue> check_inputs(torch::Recorder& recorder, const Program& program,
                                 const GivenInputs& given);
// The evaluator must hold those values.
void check_conditions(Evaluator& evaluator, const Program& program,
                      const std::vector<IValue>& values);

}  // namespace rush::script::exported
