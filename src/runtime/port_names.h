#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "graph/graph.h"

namespace rush {

// Finds a model's inputs, or its outputs, by name. It refers to the ports.
class PortNames {
 public:
  // `role` is "input" or "output".
  PortNames(std::span<const Port> ports, std::string_view role);

  // The first of that name. Throws, with the names that there are, if none has it.
  size_t find(std::string_view name) const;

 private:
  std::span<const Port> ports_;
  std::string_view role_;
  std::unordered_map<std::string_view, size_t> indices_;
};

// `"image" (float32 [1,3,224,224]), "mask" (...)`
std::string list_ports(std::span<const Port> ports);

}  // namespace rush
