#pragma once

#include "inputs/feed.h"
#include "options.h"

namespace rushlight::cli {

// Gives inputs their values from the arguments, files and literals alike, and says what it did.
void feed_files(Feed& feed, const Options& options);

}  // namespace rushlight::cli
