#pragma once

// A node of a graph, as the file has it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/torch/aten/operator.h"
#include "formats/torch/exported/json.h"

namespace rush::torch::exported {

struct NamedArgument {
  enum class Passed : uint8_t { kUnknown, kByPosition, kByKeyword };

  std::string_view name;
  Json value;
  Passed passed;
};

// It refers to the document.
struct FileNode {
  std::string target;
  std::vector<NamedArgument> arguments;
  std::vector<std::optional<std::string_view>> results;
  Origin origin;

  // Throws kDamaged if there are too few.
  const Json& argument(size_t index) const;
};

FileNode read_file_node(const Json& json);
// How many of its arguments to pass by position; the rest go by name.
size_t count_positional(const FileNode& node, const Operator& op);
bool is_in_training_mode(const FileNode& node);

}  // namespace rush::torch::exported
