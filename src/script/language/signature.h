#pragma once

// A method as callers see it.

#include <string>
#include <vector>

#include "script/language/program.h"

namespace rush::script::language {

// "(x: Tensor, sr: int = 16000) -> Tensor"
std::string signature_text(const Function& method);

// One for each parameter after self.
std::vector<Port> input_ports(const Function& method);

// Tuples, however nested, have a port for each item, and flatten_result gives a value for each.
std::vector<Port> output_ports(const Type& result);
std::vector<torch::IValue> flatten_result(const torch::IValue& value, const Type& result);

}  // namespace rush::script::language
