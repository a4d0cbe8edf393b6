#include "runtime/run_log.h"

#include <algorithm>

namespace rush {

void RunLog::add(const RunRecord& run, int64_t period, bool is_hinting) {
  const std::scoped_lock lock(mutex_);
  runs_[count_++ % kKept] = run;
  int64_t& best = rest_.best_in_loop;
  if (run.has_new_shapes) best = 0;
  if (!run.is_first && run.gap < run.duration / 2 && (best == 0 || run.duration < best))
    best = run.duration;
  rest_.period = period;
  rest_.is_hinting = is_hinting;
}

void RunLog::clear() {
  const std::scoped_lock lock(mutex_);
  count_ = 0;
}

RunLog::Contents RunLog::read() const {
  const std::scoped_lock lock(mutex_);
  Contents contents = rest_;
  for (size_t i = count_ - std::min(count_, kKept); i < count_; ++i)
    contents.runs.push_back(runs_[i % kKept]);
  return contents;
}

}  // namespace rush
