#pragma once

// Where torch.export.save has put things, from one release to the next.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/torch/archive.h"
#include "formats/torch/value.h"

namespace rush::torch::exported {

struct PackagedProgram {
  std::string name;   // "model", unless package_pt2 was given others
  std::string entry;  // its JSON
};

bool is_package(const Archive& archive);
// At least one; a package without any is refused.
std::vector<PackagedProgram> list_programs(const Archive& archive);
// The folder of the user's own files, with its slash.
std::string_view extra_folder(const Archive& archive);

// A program's parameters, buffers and constants, by their qualified names.
using NamedTensors = std::map<std::string, IValue, std::less<>>;
NamedTensors read_tensors(const Archive& archive, const PackagedProgram& program);

}  // namespace rush::torch::exported
