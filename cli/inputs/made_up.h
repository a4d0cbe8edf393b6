#pragma once

#include <string>
#include <vector>

#include "inputs/feed.h"
#include "options.h"

namespace rushlight::cli {

// Gives each tensor input that needs a value a seeded random one, shaped by the model, --shape and
// --size. Returns what had to be assumed for want of those: "height = 224".
std::vector<std::string> feed_made_up(Feed& feed, const Options& options);

// "assuming batch = 1, height = 224, ...", with the way to choose otherwise.
std::string format_assumptions(const std::vector<std::string>& assumptions);

}  // namespace rushlight::cli
