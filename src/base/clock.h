#pragma once

#include <chrono>
#include <cstdint>

namespace rush {

// Times and durations are nanoseconds, on the steady clock.
inline constexpr int64_t kMicrosecond = 1000;
inline constexpr int64_t kMillisecond = 1000 * kMicrosecond;
inline constexpr int64_t kSecond = 1000 * kMillisecond;

inline int64_t now_ns() {
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time).count();
}

inline std::chrono::steady_clock::time_point time_point_of(int64_t time) {
  using Clock = std::chrono::steady_clock;
  return Clock::time_point(std::chrono::ceil<Clock::duration>(std::chrono::nanoseconds(time)));
}

template <class Number>
double in_milliseconds(Number nanoseconds) {
  return static_cast<double>(nanoseconds) / kMillisecond;
}

}  // namespace rush
