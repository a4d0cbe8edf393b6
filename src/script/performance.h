#pragma once

#include <memory>
#include <span>
#include <vector>

#include "script/model.h"
#include "script/recording.h"

namespace rush::script {

// The tensors of the call under way, and the running of its pieces. A call may begin to replay a
// recording and find that it must go another way: what has run by then is not run again.
class Performance {
 public:
  void begin(Workbench& bench, std::span<const ValuePtr> arguments,
             std::span<const ValuePtr> state);
  // Goes back to the call's start.
  void rewind();
  // Lets go of all tensors.
  void end();

  const ValuePtr& at(torch::Slot slot) const { return slots_[slot]; }
  std::span<const ValuePtr> from(torch::Slot slot) const { return std::span(slots_).subspan(slot); }

  // Does all but the last piece. False if a tensor is not as the recording expects.
  bool replay(const Recording& recording);
  // Both return the slot of the piece's first output.
  torch::Slot run(const Recording::Action& action, bool may_be_rewound);
  torch::Slot run_last(const Recording::Action& action, std::span<const Outlet> outlets,
                       bool plan_only);
  void release(torch::Slot slot) { slots_[slot] = nullptr; }

  // The session's runs of random operators.
  uint64_t draws = 0;
  // Unless null, it is told of each piece that runs.
  std::vector<PieceRun>* log = nullptr;

 private:
  struct Done {
    const Recording::Action* action;
    size_t first_output;  // in `done_outputs_`
  };

  Workbench* bench_ = nullptr;
  std::vector<ValuePtr> given_;
  std::vector<ValuePtr> slots_;
  std::vector<Done> done_;
  std::vector<ValuePtr> done_outputs_;
  size_t position_ = 0;  // in `done_`
  // The trace refers to them.
  std::vector<std::shared_ptr<CompiledPiece>> traced_;
  std::vector<ValuePtr> inputs_;
};

}  // namespace rush::script
