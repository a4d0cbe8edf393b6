#pragma once

#include "inputs/feed.h"
#include "options.h"

namespace rushlight::cli {

// Gives inputs their values from the FILE and NAME=FILE arguments, and says what it did.
void feed_files(Feed& feed, const Options& options);

}  // namespace rushlight::cli
