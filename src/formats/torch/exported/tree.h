#pragma once

// How a program's flat inputs and outputs nest: PyTorch's TreeSpec.

#include <cstdint>
#include <string>
#include <vector>

#include "formats/torch/value.h"

namespace rush::torch::exported {

class Json;

struct Tree {
  enum class Kind : uint8_t { kLeaf, kTuple, kList, kDict };

  Kind kind = Kind::kLeaf;
  std::vector<Tree> children;
  // Of a dict, or a named tuple's fields: strings, numbers or None.
  std::vector<IValue> keys;
  size_t leaf_count = 1;
};

// `spec` is a field of `module`, the graph module. A class of the user's becomes a dict if the
// file names its fields, and otherwise a tuple.
Tree read_tree(const Json& spec, const Json& module);

// A string in quotes, and a number, a bool or None as Python shows it.
std::string show_scalar(const IValue& scalar);

}  // namespace rush::torch::exported
