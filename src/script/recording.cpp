#include "script/recording.h"

#include <algorithm>
#include <utility>

namespace rush::script {
namespace {

constexpr size_t kMostRecordings = 16;
// Each piece keeps the memory of its outputs for its next run.
constexpr size_t kMostRecordingBytes = size_t{256} << 20U;
// Each failure wastes half a plan.
constexpr size_t kFailuresForgiven = 2;

const Dims& shape_in(const ValuePtr& tensor) { return tensor->as<Tensor>()->shape; }

}  // namespace

bool Recording::has_shapes(std::span<const ValuePtr> tensors) const {
  return std::ranges::equal(shapes, tensors, {}, {}, shape_in);
}

bool Recording::may_serve(std::span<const ValuePtr> tensors) const {
  for (size_t i = 0; generic && i < shapes.size(); ++i) {
    if (!free[i] && shapes[i] != shape_in(tensors[i])) return false;
  }
  return generic;
}

void Recording::note_failure() {
  if (++failed > kFailuresForgiven && served == 0) generic = false;
}

const Recording& Recordings::add(Recording recording) {
  recordings_.push_front(std::move(recording));
  size_t bytes = 0;
  for (const Recording& kept : recordings_) bytes += kept.bytes;
  while (recordings_.size() > kMostRecordings ||
         (recordings_.size() > 2 && bytes > kMostRecordingBytes)) {
    bytes -= recordings_.back().bytes;
    recordings_.pop_back();
  }
  return recordings_.front();
}

std::vector<bool> Recordings::tensors_to_free(const std::string& call, const ModuleState& state,
                                              std::span<const ValuePtr> tensors) const {
  std::vector<bool> free(tensors.size(), false);
  for (const Recording& earlier : recordings_) {
    if (!earlier.is_like(call, state)) continue;
    // Symbolic sizes cost fusions, and pieces that have them are not found again.
    const bool was_freed = std::ranges::count(earlier.free, true) > 0;
    if ((was_freed && !earlier.generic) || !earlier.actions.empty())
      return std::vector<bool>(tensors.size(), false);
    for (size_t i = 0; i < free.size(); ++i)
      free[i] = free[i] || earlier.shapes[i] != shape_in(tensors[i]);
  }
  return free;
}

size_t Recordings::most_working_bytes() const {
  size_t most = 0;
  const auto note = [&](const Recording::Action& action) {
    if (action.piece) most = std::max(most, action.piece->most_working_bytes());
  };
  for (const Recording& recording : recordings_) {
    std::ranges::for_each(recording.actions, note);
    note(recording.last);
  }
  return most;
}

}  // namespace rush::script
