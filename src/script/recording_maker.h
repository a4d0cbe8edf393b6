#pragma once

#include <memory>

#include "script/performance.h"

namespace rush::script {

// Runs the pieces of a call that is being interpreted, and notes all that it does in a recording.
class RecordingMaker final : public torch::PieceRunner {
 public:
  RecordingMaker(Recording& recording, Performance& performance, PieceIndex& pieces,
                 std::shared_ptr<const Engine> engine);

  torch::Slot run(torch::Piece piece) override;
  Dims read_shape(torch::Slot slot) override;
  Tensor read_elements(torch::Slot slot) override;
  void release(torch::Slot slot) override;

  Recording::Action compile(torch::Piece piece);
  // The slot that the next piece's first output will have.
  torch::Slot next_slot() const;

 private:
  void note(Recording::Action action, size_t bytes);

  Recording& recording_;
  Performance& performance_;
  PieceIndex& pieces_;
  std::shared_ptr<const Engine> engine_;
};

}  // namespace rush::script
