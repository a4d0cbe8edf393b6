#pragma once

// Decides which nodes of a static int8 model read and write integers.

#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "tools/quantize/layers.h"

namespace rush::tools {

// The chosen convolutions and products, and whatever lies between them and has an integer form.
struct IntegerRegion {
  struct Bounds {
    float low;
    float high;
  };
  // A value that is quantised.
  struct Edge {
    // It is made in the region, and so all its readers get it from its codes.
    bool inside = false;
    // Another edge whose encoding it should share, so that codes are only copied.
    std::string_view like;
    // Set if a Relu or a Clip makes it, as the last part of the operator before.
    std::optional<Bounds> clamp;
  };

  IntegerRegion(const Draft& draft, const Wiring& wiring, const Chosen& chosen);

  std::set<std::string_view> nodes;  // that read codes, by name
  std::map<std::string_view, Edge> edges;
};

// How many of the first inputs of a node in the region are edges.
size_t data_input_count(const NodeProto& node);
// The node with a layer's bias among its inputs: its own, or the Add after a MatMul. May be null.
const NodeProto* bias_adder(const Layer& layer, const Wiring& wiring);

}  // namespace rush::tools
