#pragma once

#include "script/language/program.h"

namespace rush::script::language {

// Makes a function let go of each value as soon as no way on can read it: at its last use, on a
// branch that does not use it, or at once. Any tensor that is still held when a piece ends has to
// be computed and kept, and so cannot be fused into what follows it.
void release_dead_values(Function& function);

}  // namespace rush::script::language
