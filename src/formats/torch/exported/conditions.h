#pragma once

#include <optional>
#include <string_view>

#include "formats/torch/exported/program.h"

namespace rush::torch::exported {

// One of a file's guards, `L['x'].size()[0] % 2 == 0`, as steps on the program's inputs. Nothing if
// it is not understood.
std::optional<Condition> read_condition(std::string_view text, Program& program);

}  // namespace rush::torch::exported
