#pragma once

#include <span>
#include <string>
#include <vector>

namespace rushlight::cli {

// What counts, beside pictures and arrays.
struct SampleKinds {
  bool sounds = false;
  bool texts = false;
  // Whatever is named like one does too, so that a damaged file is not passed over.
  bool by_ending = false;
};

// The files in these folders and those within them, in the order of their paths.
// Other files are left out with a note. A path may also name one file. Fails if a folder has none.
std::vector<std::string> find_sample_files(std::span<const std::string> paths, SampleKinds kinds);

}  // namespace rushlight::cli
