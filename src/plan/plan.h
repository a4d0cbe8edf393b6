#pragma once

#include <vector>

#include "graph/graph.h"
#include "plan/step.h"

namespace rush {

struct Buffer {
  enum class Kind : uint8_t { kArena, kInput, kOutput, kConstant };

  Kind kind = Kind::kArena;
  // The byte offset in the arena, or the index among the inputs, outputs or constants.
  size_t place = 0;
};

// Everything that a run at one set of input shapes does.
struct Plan {
  struct Entry {
    Step step;
    const Origin* origin;
    Dims input_shape;
    Dims output_shape;
  };

  std::vector<Entry> steps;
  std::vector<Buffer> buffers;
  std::vector<Tensor> constants;
  std::vector<TensorType> outputs;
  size_t arena_bytes = 0;
  size_t scratch_bytes = 0;  // for each thread
};

}  // namespace rush
