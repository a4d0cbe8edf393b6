#pragma once

// Android's own services. They are looked up at run time, since older versions and other systems
// lack them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace rush {

// Gives a function of libandroid.so by its name, or null.
using FindFunction = void* (*)(const char* name);
void* find_android_function(const char* name);

// Tells the system how long some threads' work may take in each frame and how long it did, so that
// it sets the cores and the clocks to suit. From Android 13 on.
class PerformanceHint {
 public:
  explicit PerformanceHint(FindFunction find = find_android_function);
  PerformanceHint(const PerformanceHint&) = delete;
  PerformanceHint& operator=(const PerformanceHint&) = delete;
  ~PerformanceHint();

  bool is_available() const { return manager_ != nullptr; }
  bool is_active() const { return session_ != nullptr; }
  void report(std::span<const int32_t> threads, int64_t target, int64_t actual);

 private:
  void* (*create_)(void* manager, const int32_t* threads, size_t count, int64_t target) = nullptr;
  int (*set_target_)(void* session, int64_t target) = nullptr;
  int (*report_)(void* session, int64_t actual) = nullptr;
  void (*close_)(void* session) = nullptr;
  void* manager_ = nullptr;
  void* session_ = nullptr;
  std::vector<int32_t> threads_;
  int64_t target_ = 0;
};

// From 0, for no throttling, to 6, just before the device shuts down. From Android 11 on.
std::optional<int> thermal_status(FindFunction find = find_android_function);

}  // namespace rush
