#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace rush::torch {

// Names a tensor that a call has in hand: first its inputs, then the outputs of each piece in turn.
using Slot = int32_t;

// Recorded operations that are ready to run: all of a call's, or those up to a point where the
// program needs to see a result.
struct Piece {
  Graph graph;
  std::vector<Slot> inputs;
  // Pieces with the same key have the same graph. An empty one is like no other.
  std::string key;
  // The memory whose addresses are in the key, which must not be used again while that is kept.
  std::vector<std::shared_ptr<std::byte>> named_memory;
};

// Does for a recorder what cannot wait until the end of a call.
class PieceRunner {
 public:
  PieceRunner() = default;
  PieceRunner(const PieceRunner&) = delete;
  PieceRunner& operator=(const PieceRunner&) = delete;
  virtual ~PieceRunner() = default;

  // Returns the slot of the first output; the others follow it.
  virtual Slot run(Piece piece) = 0;
  // Whatever is recorded after these two depends on the answer.
  virtual Dims read_shape(Slot slot) = 0;
  virtual Tensor read_elements(Slot slot) = 0;
  virtual void release(Slot slot) = 0;
};

}  // namespace rush::torch
