#include "runtime/pacer.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace rush {
namespace {

constexpr size_t kLeastIntervals = 3;
// What a timer may be late by, and a core needs to leave its sleep.
constexpr int64_t kWakingTime = 150 * kMicrosecond;
constexpr int64_t kLongestVigil = 3 * kMillisecond;

template <size_t N>
int64_t nth_of(std::array<int64_t, N> numbers, size_t count, size_t place) {
  std::nth_element(numbers.begin(), numbers.begin() + place, numbers.begin() + count);
  return numbers[place];
}

}  // namespace

void Pacer::note_start(int64_t time) {
  if (const int64_t before = std::exchange(last_start_, time); before > 0)
    intervals_[count_++ % kKept] = time - before;
}

int64_t Pacer::jitter(int64_t period) const {
  const size_t count = std::min(count_, kKept);
  if (count < kLeastIntervals) return 0;
  std::array<int64_t, kKept> distances{};
  for (size_t i = 0; i < count; ++i) distances[i] = std::abs(intervals_[i] - period);
  return nth_of(distances, count, (count - 1) * 2 / 3);
}

int64_t Pacer::period() const {
  const size_t count = std::min(count_, kKept);
  if (stated_ > 0 || count < kLeastIntervals) return stated_;
  const int64_t median = nth_of(intervals_, count, count / 2);
  return jitter(median) <= median / 4 ? median : 0;
}

Vigil Pacer::next(int64_t duration, Mode mode) const {
  const int64_t pace = period();
  const int64_t budget = std::min(duration * rules_of(mode).vigil_percent / 100, kLongestVigil);
  if (pace == 0 || budget == 0) return {};
  // A run that overran its period, or one of a tight loop, is followed at once.
  const int64_t end = last_start_ + duration;
  const int64_t expected = std::max(last_start_ + pace, end);
  const int64_t margin = std::min(jitter(pace) + kWakingTime, budget);
  return {expected - end <= budget ? end : expected - margin, expected + margin};
}

}  // namespace rush
