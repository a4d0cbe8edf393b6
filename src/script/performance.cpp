#include "script/performance.h"

#include <algorithm>
#include <cstring>

namespace rush::script {
namespace {

// Of a call with more, the profile shows the last.
constexpr size_t kMostTracedPieces = 8192;

bool has_elements(const Tensor& tensor, const Tensor& expected) {
  if (tensor.type() != expected.type()) return false;
  return tensor.count() == 0 || std::memcmp(tensor.dense() ? tensor.data() : tensor.clone().data(),
                                            expected.data(), expected.bytes()) == 0;
}

PieceRun describe_run(const CompiledPiece& piece, std::span<const ValuePtr> inputs) {
  PieceRun run{piece.model()};
  for (size_t i = 0; i < inputs.size(); ++i) {
    run.inputs.keys.push_back(make_value(piece.model()->inputs()[i].name));
    run.inputs.items.push_back(inputs[i]);
  }
  return run;
}

}  // namespace

void Performance::begin(Workbench& bench, std::span<const ValuePtr> arguments,
                        std::span<const ValuePtr> state) {
  bench_ = &bench;
  traced_.clear();
  given_.assign(arguments.begin(), arguments.end());
  given_.insert(given_.end(), state.begin(), state.end());
}

void Performance::rewind() {
  slots_ = given_;
  position_ = 0;
}

void Performance::end() {
  given_.clear();
  slots_.clear();
  done_.clear();
  done_outputs_.clear();
  inputs_.clear();
}

bool Performance::replay(const Recording& recording) {
  rewind();
  return std::ranges::all_of(recording.actions, [&](const Recording::Action& action) {
    switch (action.kind) {
      using enum Recording::Action::Kind;
      case kExpectShape:
        return at(action.slots[0])->as<Tensor>()->shape == action.expected.shape;
      case kExpectElements:
        return has_elements(*at(action.slots[0])->as<Tensor>(), action.expected);
      case kRun:
        run(action, true);
        break;
      case kRelease:
        release(action.slots[0]);
        break;
    }
    return true;
  });
}

torch::Slot Performance::run(const Recording::Action& action, bool may_be_rewound) {
  const auto first = static_cast<torch::Slot>(slots_.size());
  if (position_ < done_.size()) {
    const Done& done = done_[position_];
    if (done.action->piece == action.piece && done.action->slots == action.slots) {
      const auto outputs =
          std::span(done_outputs_).subspan(done.first_output, action.piece->output_count());
      slots_.insert(slots_.end(), outputs.begin(), outputs.end());
      ++position_;
      return first;
    }
    done_outputs_.resize(done.first_output);
    done_.resize(position_);
  }
  run_last(action, {}, false);
  if (!may_be_rewound) return first;
  done_.push_back({&action, done_outputs_.size()});
  done_outputs_.insert(done_outputs_.end(), slots_.begin() + first, slots_.end());
  ++position_;
  return first;
}

torch::Slot Performance::run_last(const Recording::Action& action, std::span<const Outlet> outlets,
                                  bool plan_only) {
  if (traced_.size() == kMostTracedPieces) {
    bench_->trace.restart();
    traced_.clear();
  }
  traced_.push_back(action.piece);
  inputs_.clear();
  for (const torch::Slot slot : action.slots) inputs_.push_back(at(slot));
  if (log != nullptr) log->push_back(describe_run(*action.piece, inputs_));
  const size_t first = slots_.size();
  slots_.resize(first + (plan_only ? 0 : action.piece->output_count()));
  action.piece->run(inputs_, outlets, std::span(slots_).subspan(first), *bench_, draws);
  inputs_.clear();
  return static_cast<torch::Slot>(first);
}

}  // namespace rush::script
