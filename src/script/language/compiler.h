#pragma once

#include "script/language/program.h"

namespace rush::script::language {

// Fills in a function that has been declared. What cannot be compiled becomes code that fails.
void compile(Program& program, const torch::syntax::FunctionDefinition& definition,
             Function& function);

}  // namespace rush::script::language
