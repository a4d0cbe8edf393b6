#pragma once

#include <functional>
#include <vector>

#include "base/value.h"
#include "ops/op.h"

namespace rush {

// Told of each value that a run computes, as soon as it is made. Its memory lasts only for the
// call, and a tensor may have any strides.
using Observer = std::function<void(ValueId id, const Origin& origin, const Value& value)>;

// Nodes that one plan covers: all their shapes follow from the inputs' shapes, and from the
// elements of the inputs that are taken by value. It numbers its values afresh, so that planning
// takes time in proportion to the segment and not to the graph.
struct Segment {
  struct Item;
  struct Body {
    std::vector<Item> items;
    std::vector<ValueId> results;
  };
  struct Item {
    const ops::Op* op;  // null for an If
    const Origin* origin;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<Body> blocks;
  };
  struct Input {
    ValueId value;
    bool by_value = false;
  };
  struct Output {
    static constexpr int kInternal = -1;

    ValueId value;
    // Which of the model's outputs it is. An internal one lies however suits its producer.
    int port = kInternal;
    // An internal one that later stages ask only for its shape. Its strides are 0.
    bool shape_only = false;
  };

  std::vector<ValueId> graph_ids;  // of each value
  std::vector<Item> items;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
};

}  // namespace rush
