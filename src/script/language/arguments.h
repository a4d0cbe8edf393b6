#pragma once

// Values on their way between a caller and a method.

#include <vector>

#include "script/language/interpreter.h"

namespace rush::script::language {

// One value for each parameter after self, checked and converted as PyTorch would. An enum's
// member is given by its value or its name. Throws kBadInput.
std::vector<torch::IValue> bind_arguments(const Environment& environment, const Function& method,
                                          std::vector<torch::IValue> positional,
                                          std::vector<torch::Keyword> keywords);

// The same, but with values in the place of enums' members, which callers have no type for.
torch::IValue without_enums(const torch::IValue& result);

}  // namespace rush::script::language
