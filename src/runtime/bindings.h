#pragma once

// Checks on what a caller hands to a model. Each message names the cause and the remedy.

#include <span>
#include <string_view>

#include "base/value.h"
#include "graph/graph.h"

namespace rush {

// The value as one that suits the port: itself, a scalar made a tensor, or a tuple made a list.
// Where the port has no dtype, the model's own code does the checking.
ValuePtr checked_input(const Port& port, ValuePtr value);
// What an input is while nothing is bound to it: none, or else null.
ValuePtr unbound_input(const Port& port);
void check_output(const Port& port, const Value& value);
void check_feedback(const Port& output, const Port& input);

// Whether the bytes from the first element to the last of `a` have any in common with those of a
// tensor that `b` is or holds.
bool may_overlap(const Tensor& a, const Value& b);

}  // namespace rush
