#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace rushlight::cli {

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Interpolates between neighbours, as NumPy does. There must be a sample.
double percentile(std::vector<double> samples, double percent);
inline double median(const std::vector<double>& samples) { return percentile(samples, 50); }

// The most that this process has held in memory at once.
uint64_t peak_memory_bytes();

}  // namespace rushlight::cli
