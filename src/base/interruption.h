#pragma once

#include <atomic>
#include <cstdint>

#include "base/clock.h"

namespace rush {

// Ends work early: when any thread asks for that, or when a run is past its deadline.
class Interruption {
 public:
  // Work that a request ends. One that was made before the outermost such work began is forgotten.
  class Scope {
   public:
    explicit Scope(Interruption& interruption) : of_(interruption) {
      if (of_.depth_++ == 0) of_.is_requested_.store(false, std::memory_order_relaxed);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      --of_.depth_;
      of_.deadline_ = 0;
    }

   private:
    Interruption& of_;
  };

  // The one function that other threads may call.
  void request() { is_requested_.store(true, std::memory_order_relaxed); }

  // For each run; 0 is none.
  void set_time_limit(int64_t limit) { time_limit_ = limit; }
  void begin_run(int64_t now) { deadline_ = time_limit_ > 0 ? now + time_limit_ : 0; }

  bool is_due() const {
    return is_requested_.load(std::memory_order_relaxed) || (deadline_ > 0 && now_ns() > deadline_);
  }
  void check() const {
    if (is_due()) give_up();
  }
  [[noreturn]] void give_up() const;

 private:
  std::atomic<bool> is_requested_ = false;
  int depth_ = 0;
  int64_t time_limit_ = 0;
  int64_t deadline_ = 0;
};

}  // namespace rush
