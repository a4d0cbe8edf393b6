#pragma once

#include <array>
#include <cstdint>

#include "base/mode.h"
#include "base/pool/worker.h"

namespace rush {

// Foresees a session's next run, from a period that is stated or else from its recent runs.
class Pacer {
 public:
  // 0 has it learnt.
  void set_period(int64_t period) { stated_ = period; }
  void note_start(int64_t time);

  // 0 while the runs come at no steady pace.
  int64_t period() const;
  // When the workers should be awake, after a run that took `duration`.
  Vigil next(int64_t duration, Mode mode) const;

 private:
  static constexpr size_t kKept = 7;

  // The distance from `period` that most intervals keep within.
  int64_t jitter(int64_t period) const;

  int64_t stated_ = 0;
  int64_t last_start_ = 0;
  std::array<int64_t, kKept> intervals_{};
  size_t count_ = 0;
};

}  // namespace rush
