#pragma once

// Operators that run their node's blocks. They have no steps of their own.

#include "graph/graph.h"

namespace rush::ops {

// Gives the results of the node's first block if its one input is true, and otherwise those of the
// second.
struct If final : Operation {};

// Runs the node's one block while the count of trips is not reached and the condition holds.
//
//   inputs             trips (int64; optional), condition (bool; optional), the carried values
//   block's arguments  the trip's number (int64 scalar), the condition, the carried values
//   block's results    the next condition, the next carried values, the trip's products
//   outputs            the last carried values, and for each product a sequence of every trip's
//
// An absent condition starts as true.
struct Loop final : Operation {
  static constexpr size_t kFirstCarried = 2;  // among the inputs and the arguments
};

}  // namespace rush::ops
