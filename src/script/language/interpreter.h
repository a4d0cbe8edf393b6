#pragma once

#include <vector>

#include "script/language/program.h"

namespace rush::script::language {

// What running a program takes.
struct Environment {
  const Program& program;
  torch::Recorder& recorder;
  const std::vector<torch::IValue>& constants;
};

// Parameters past the last argument take their defaults. An Error says in which module it arose,
// and quotes the lines that led there.
torch::IValue interpret(const Environment& environment, const Function& function,
                        std::vector<torch::IValue> arguments);

}  // namespace rush::script::language
