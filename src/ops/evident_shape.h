#pragma once

#include <functional>
#include <optional>

#include "graph/graph.h"

namespace rush::ops {

// The node that makes a value; null if it is not at hand.
using FindProducer = std::function<const Node*(ValueId)>;

// The shape that a value has in every run, where that shows without knowing any other: so it does
// for the scales and zero points of real models, even those that only a run computes.
std::optional<Dims> evident_shape(const Graph& graph, ValueId value, const FindProducer& producer);

// Whether a value is absent, or evidently one number.
bool is_one_number(const Graph& graph, ValueId value, const FindProducer& producer);

}  // namespace rush::ops
