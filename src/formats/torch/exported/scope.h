#pragma once

// The names within one of a file's graphs, and the arguments that refer to them.

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/torch/exported/block.h"
#include "formats/torch/exported/json.h"

namespace rush::torch::exported {

// The name of the value that an argument stands for; nothing for a constant or a list.
std::optional<std::string_view> value_name(const Json& argument);
// The same for each leaf of a list of arguments.
std::vector<std::optional<std::string_view>> leaf_names(const std::vector<Json>& arguments);

// It refers to the document.
class Scope {
 public:
  // Complex numbers are added to `weights`.
  explicit Scope(std::vector<IValue>& weights) : weights_(weights) {}

  void define(const std::optional<std::string_view>& name, const Operand& operand);
  // A complex number becomes a tensor whose parts are of `complex_parts`.
  Operand read(const Json& argument, DType complex_parts = DType::kFloat32) const;

 private:
  Operand read_as(std::string_view kind, const Json& content) const;
  Operand find(std::string_view name) const;
  Operand add_complex(const Json& number, DType parts) const;

  std::vector<IValue>& weights_;
  std::unordered_map<std::string_view, Operand> operands_;
};

}  // namespace rush::torch::exported
