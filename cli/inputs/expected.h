#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "rushlight/rushlight.hpp"

namespace rushlight::cli {

struct Expected {
  size_t output;
  Value value;
};

// What the file of --expect says that the outputs should be. A .npy file is for the first output.
// The arrays of a .npz go by name, or in order if numpy.savez named them or there is but one.
std::vector<Expected> read_expected(const std::string& path, const Model& model);

}  // namespace rushlight::cli
