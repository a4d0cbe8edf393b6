#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/tensors.h"
#include "inputs/annotation.h"

// Nested values from the flat arrays of NumPy's files: the reverse of tensors_of.
namespace rushlight::cli {

struct NamedValue {
  std::string name;
  Value value;
};

// The arrays of a .npz file, in its order. "name.0", "name.key", ... become one value where `ports`
// has one of that name that is more than a tensor.
std::vector<NamedValue> archive_entries(const Value& arrays, std::span<const Signature> ports);

// What one array stands for: a number, a string, a list of numbers, a list of one tensor, or
// itself. An empty array of strings is None, and any other empty array an empty list or dict.
Value from_array(const Value& array, const Annotation& wanted);

// A dict's key, from its text.
Value dict_key(std::string_view text, const Annotation& wanted);

}  // namespace rushlight::cli
