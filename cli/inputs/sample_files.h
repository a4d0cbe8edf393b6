#pragma once

#include <span>
#include <string>
#include <vector>

namespace rushlight::cli {

// The pictures and arrays in these folders and those within them, in the order of their paths.
// Other files are left out with a note. A path may also name one file. Fails if a folder has none.
std::vector<std::string> find_sample_files(std::span<const std::string> paths);

}  // namespace rushlight::cli
