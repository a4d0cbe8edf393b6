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
    // What no later stage reads.
    std::vector<ValueId> spent;
  };

  std::vector<Stage> stages;
  // What is made here and must last to the end: a block's results.
  std::vector<ValueId> kept;
};

struct MainProgram : Program {
  size_t stage_count = 0;
  std::vector<bool> needed;  // by ValueId
};

// The program for the `selected` outputs; each that is a tensor is some segment's output. The
// result refers to the graph.
MainProgram make_program(const Graph& graph, const std::vector<bool>& selected);

}  // namespace rush
