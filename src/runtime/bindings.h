#pragma once

// Checks on what a caller hands to a model. Each message names the cause and the remedy.

#include <span>
#include <string_view>

#include "base/value.h"
#include "graph/graph.h"

namespace rush {

// `role` is "input" or "output".
size_t find_port(std::span<const Port> ports, std::string_view name, std::string_view role);
// `"image" (float32 [1,3,224,224]), "mask" (...)`
std::string list_ports(std::span<const Port> ports);

// The value as a tensor that suits the port: itself, or a scalar made into one.
ValuePtr checked_input(const Port& port, ValuePtr value);
void check_output(const Port& port, const Value& value);

// Whether the bytes from the first element to the last of each have any in common.
bool may_overlap(const Tensor& a, const Tensor& b);

}  // namespace rush
