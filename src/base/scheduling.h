#pragma once

// What the system tells of threads, and lets be changed. Where it does neither, queries give
// nothing and changes do nothing.

#include <cstdint>
#include <optional>

#include "base/cores.h"
#include "base/mode.h"

namespace rush {

// One of this process's threads, as others name it. It must still be running.
class SystemThread {
 public:
  static SystemThread current();

  int32_t id() const { return id_; }
  std::optional<int64_t> processor_time() const;
  void confine_to(const CoreSet& cores) const;

 private:
  int32_t id_ = 0;
  [[maybe_unused]] int32_t clock_ = 0;
};

// Priorities are as `nice` has them: 0 is normal, and 19 the lowest. This is lower still.
inline constexpr int kIdlePriority = 20;

// These are of the calling thread.
std::optional<int> own_priority();
bool set_own_priority(int priority);
CoreSet own_cores();
int own_core();  // or -1
std::optional<int64_t> own_processor_time();
std::optional<int64_t> own_page_faults();
// For a thread of ours: sheds the priority and the cores of a background thread that made it.
void become_worker();
void set_own_quality(Mode mode);

// The calling thread's cores, and the main thread's.
CoreSet process_cores();
int64_t process_processor_time();

// Tells a core that this thread is spinning.
void relax();

}  // namespace rush
