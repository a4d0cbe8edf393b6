#pragma once

// A graph cut into stages wherever a shape or a branch depends on data. Most models are one stage.

#include <memory>
#include <vector>

#include "runtime/segment.h"

namespace rush {

struct Program {
  // A segment, or else a node that runs between plans: an If, a Loop or an ops::Dynamic.
  struct Stage {
    size_t number;  // across the whole program
    std::unique_ptr<Segment> segment;
    const Node* node = nullptr;
    std::vector<Program> blocks;
  };

  std::vector<Stage> stages;
  // The values that its stages hand on.
  std::vector<ValueId> locals;
};

struct MainProgram : Program {
  size_t stage_count = 0;
  std::vector<bool> reads_input;
};

// The program for the `selected` outputs; each that is a tensor is some segment's output. The
// result refers to the graph.
MainProgram make_program(const Graph& graph, const std::vector<bool>& selected);

}  // namespace rush
