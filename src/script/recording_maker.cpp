#include "script/recording_maker.h"

#include <utility>

namespace rush::script {
namespace {

using ActionKind = Recording::Action::Kind;

// A replay holds on to every piece's outputs until it ends. A call that makes more is interpreted
// each time.
constexpr size_t kMostActions = 16384;
constexpr size_t kMostReplayedBytes = size_t{512} << 20U;

}  // namespace

RecordingMaker::RecordingMaker(Recording& recording, Performance& performance, PieceIndex& pieces,
                               std::shared_ptr<const Engine> engine)
    : recording_(recording),
      performance_(performance),
      pieces_(pieces),
      engine_(std::move(engine)) {}

Recording::Action RecordingMaker::compile(torch::Piece piece) {
  std::vector<torch::Slot> inputs = std::move(piece.inputs);
  return {ActionKind::kRun, pieces_.compile(std::move(piece), engine_), std::move(inputs)};
}

torch::Slot RecordingMaker::next_slot() const {
  return static_cast<torch::Slot>(performance_.from(0).size());
}

torch::Slot RecordingMaker::run(torch::Piece piece) {
  Recording::Action action = compile(std::move(piece));
  const torch::Slot first = performance_.run(action, false);
  size_t bytes = 0;
  for (const ValuePtr& output : performance_.from(first)) bytes += output->as<Tensor>()->bytes();
  note(std::move(action), bytes);
  return first;
}

Dims RecordingMaker::read_shape(torch::Slot slot) {
  const TensorType& type = *performance_.at(slot)->as<Tensor>();
  note({ActionKind::kExpectShape, nullptr, {slot}, {type}}, 0);
  return type.shape;
}

Tensor RecordingMaker::read_elements(torch::Slot slot) {
  Tensor elements = performance_.at(slot)->as<Tensor>()->clone();
  note({ActionKind::kExpectElements, nullptr, {slot}, elements}, elements.bytes());
  return elements;
}

void RecordingMaker::release(torch::Slot slot) {
  performance_.release(slot);
  note({ActionKind::kRelease, nullptr, {slot}}, 0);
}

void RecordingMaker::note(Recording::Action action, size_t bytes) {
  if (recording_.actions.size() >= kMostActions || recording_.bytes > kMostReplayedBytes) {
    recording_.complete = false;
    return;
  }
  recording_.bytes += bytes;
  recording_.actions.push_back(std::move(action));
}

}  // namespace rush::script
