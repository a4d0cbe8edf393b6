#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/pool/crew.h"

namespace rush {

// Where one run's time went, and what it ran under. What the system does not tell is absent.
struct RunRecord {
  int64_t duration = 0;
  int64_t gap = 0;  // since the run before ended
  int64_t planning = 0;
  int64_t copying = 0;
  std::optional<int64_t> off_core;  // the caller's time without one
  std::optional<int64_t> page_faults;
  Crew::Tally crew;

  std::optional<int> priority;
  int allowed_cores = 0;
  int core = -1;
  bool has_big_core = true;
  bool had_stand_in = false;
  bool is_first = false;
  bool has_new_shapes = false;
};

// A session's recent runs. Any thread may read it.
class RunLog {
 public:
  struct Contents {
    std::vector<RunRecord> runs;  // the oldest first
    // The fastest run at the present shapes that followed another at once; 0 if none has.
    int64_t best_in_loop = 0;
    int64_t period = 0;
    bool is_hinting = false;
  };

  void add(const RunRecord& run, int64_t period, bool is_hinting);
  // Keeps the best time.
  void clear();
  Contents read() const;

 private:
  static constexpr size_t kKept = 256;

  mutable std::mutex mutex_;
  std::array<RunRecord, kKept> runs_;
  size_t count_ = 0;
  Contents rest_;
};

}  // namespace rush
