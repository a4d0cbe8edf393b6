#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "base/memory.h"

namespace rush {

// The cores that this process may use, up to a number beyond which few models gain.
int default_thread_count();

// Worker threads, used through a Team.
//
// A job's tasks are dealt out as one range per thread. A thread eats its own range from the front
// and then steals from the back of the others'. The job ends when its tasks are done, not when
// every worker has reported, so a worker that is asleep or late costs nothing.
class ThreadPool {
 public:
  // `threads` counts the caller.
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return static_cast<int>(ranges_.size()); }

 private:
  friend class Team;
  using Body = void (*)(const void* context, int64_t begin, int64_t end, int thread);

  // Begin and end in one word, so that a claim is a single compare-and-swap.
  struct alignas(kCacheLine) Range {
    std::atomic<uint64_t> bounds{0};
  };

  void run(int64_t tasks, Body body, const void* context);
  void help(int thread);
  void serve(int thread);
  void await_job(uint32_t seen);

  // Read only after a successful claim, which keeps the job from ending; a late worker finds every
  // range empty and touches nothing.
  Body body_ = nullptr;
  const void* context_ = nullptr;
  int64_t tasks_ = 0;
  int64_t tasks_per_unit_ = 1;

  std::vector<Range> ranges_;
  alignas(kCacheLine) std::atomic<int64_t> unfinished_{0};
  alignas(kCacheLine) std::atomic<uint32_t> generation_{0};
  std::atomic<int> sleepers_{0};
  std::atomic<bool> leased_{false};
  std::atomic<bool> stopping_{false};
  std::unique_ptr<std::vector<std::thread>> workers_;
  int64_t process_;
};

// The threads of one run, each with scratch memory. Workers spin between jobs only while a team
// exists. If another run holds the pool, the team is the caller alone.
class Team {
 public:
  // `scratch` holds `scratch_bytes` for each of the pool's threads. `pool` may be null.
  Team(ThreadPool* pool, std::byte* scratch, size_t scratch_bytes);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  // For the steps of the next plan in the same run.
  void set_scratch(std::byte* scratch, size_t scratch_bytes) {
    scratch_ = scratch;
    scratch_bytes_ = scratch_bytes;
  }
  template <class T>
  T* scratch(int thread) const {
    return reinterpret_cast<T*>(scratch_ + scratch_bytes_ * thread);
  }

  // Calls `body(begin, end, thread)` on ranges that together cover [0, tasks). `cycles` is a rough
  // cost of them all: a small job stays on the calling thread. `body` must not throw.
  template <class Body>
  void for_ranges(int64_t tasks, int64_t cycles, const Body& body) const {
    if (tasks <= 0) return;
    if (pool_ == nullptr || tasks == 1 || cycles < kCyclesWorthSharing) {
      body(int64_t{0}, tasks, 0);
      return;
    }
    const auto call = [](const void* context, int64_t begin, int64_t end, int thread) {
      (*static_cast<const Body*>(context))(begin, end, thread);
    };
    pool_->run(tasks, call, &body);
  }

 private:
  static constexpr int64_t kCyclesWorthSharing = 12'000;

  ThreadPool* pool_ = nullptr;
  std::byte* scratch_;
  size_t scratch_bytes_;
};

}  // namespace rush
