#pragma once

// What a tape has recorded, and knows of it.

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/torch/record/piece.h"
#include "ops/op.h"

namespace rush::torch {

struct Facts {
  static constexpr int32_t kNone = -1;

  // With elements only once they are foreseen.
  Tensor tensor;
  bool foreseen = false;
  // A value is a constant, in a slot, made by a pending node, or else no longer of use.
  Slot slot = kNone;
  int32_t maker = kNone;

  bool free_shape = false;
  // Its elements follow from constants and sizes; they vary if some of those sizes are free.
  bool foreseeable = false;
  bool varies = false;
  // A constant that derives from the model's weights, and one whose memory outlasts the recording.
  bool weights = false;
  bool lasting = false;
};

class Ledger {
 public:
  // Which of an operation's nodes a pending one is.
  struct Making {
    size_t operation;
    size_t ordinal;
  };

  Facts& facts(ValueId value);
  // The elements of a foreseeable value.
  const Tensor& foresee(ValueId value, const ops::Cpu& cpu);
  std::vector<Tensor> evaluate(const Node& node, const ops::Cpu& cpu);
  // Makes a piece of the pending nodes that these need, and drops the rest. `keyed` says whether
  // `operations` tell all about the nodes.
  Piece cut(const std::vector<ValueId>& results, bool keyed);

  Graph graph;  // its body holds the pending nodes
  std::vector<Making> makings;
  std::vector<std::string> operations;  // their keys

 private:
  std::vector<bool> mark_needed(const std::vector<ValueId>& results);

  std::deque<Facts> facts_;
};

}  // namespace rush::torch
