#pragma once

#include "options.h"
#include "results/planes.h"

namespace rushlight::cli {

// What an output's values most likely mean; never kAutomatic.
OutputRange guess_range(const Planes& planes);

}  // namespace rushlight::cli
