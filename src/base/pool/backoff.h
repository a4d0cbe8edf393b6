#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.h"

namespace rush {

// How long a worker is left out after it has held up a step: hardly at all for a passing delay, and
// ever longer while each return soon leads to another.
class Backoff {
 public:
  void note_delay(int64_t now) {
    const bool relapses = served_ < kProbation && now - until_ < kMemory;
    pause_ = relapses ? std::clamp(pause_ * kGrowth, kShortest, kLongest) : kShortest;
    served_ = 0;
    until_ = now + pause_;
  }
  void note_service(int64_t duration) { served_ += duration; }
  bool is_over(int64_t now) const { return now >= until_; }

 private:
  static constexpr int64_t kShortest = kMillisecond;
  static constexpr int64_t kLongest = 512 * kMillisecond;
  static constexpr int64_t kGrowth = 4;
  // Of work, not of time, since a camera's frames are far apart. It is several of a scheduler's
  // slices.
  static constexpr int64_t kProbation = 15 * kMillisecond;
  // After a longer break, whatever took the core before says nothing about now.
  static constexpr int64_t kMemory = kSecond;

  int64_t until_ = 0;
  int64_t pause_ = 0;
  int64_t served_ = 0;
};

}  // namespace rush
