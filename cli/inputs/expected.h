#pragma once

#include <string>
#include <vector>

#include "rushlight/rushlight.hpp"

namespace rushlight::cli {

struct Expected {
  std::string name;
  Value actual;
  Value value;
};

// Pairs the outputs that a run `made` with `arrays`, which the file of --expect at `path` held. A
// .npy file is for the first output. The arrays of a .npz go by name, or in order if numpy.savez
// named them or there is but one. The parts of a nested output count as outputs; see tensors_of.
std::vector<Expected> pair_expected(const std::string& path, const Value& arrays,
                                    const Model& model, const std::vector<Value>& made);

}  // namespace rushlight::cli
