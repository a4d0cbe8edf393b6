#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/tensors.h"

namespace rushlight::cli {

struct NamedValue {
  std::string name;
  Value value;
};

// The arrays of a .npz file, in its order. "name.0", "name.1", ... become one list where `ports`
// has a sequence of that name.
std::vector<NamedValue> archive_entries(const Value& arrays, std::span<const Signature> ports);

}  // namespace rushlight::cli
