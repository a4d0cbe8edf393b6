#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "base/pool/worker.h"

namespace rush {

// Workers for hire. All of a process's models share one pool, and a run gets helpers only for the
// cores that other runs leave free.
class ThreadPool {
 public:
  // The process's own, with enough for one more model. It ends with its last user.
  static std::shared_ptr<ThreadPool> shared(int threads, int cores);

  // As many workers as `threads`: one fewer help a caller, and the last may stand in for it.
  ThreadPool(int threads, int cores);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // A bit for each worker.
  using Hired = uint64_t;
  // Up to so many, as far as cores are free. The caller counts as one more until it gives them
  // back.
  Hired hire(int helpers);
  void give_back(Hired hired);
  Worker& worker(int index) { return *staff_->workers[index]; }
  Job& job(int index) { return *staff_->jobs[index]; }

  // Has a worker do the errand, if one is free that is better placed than a caller with this
  // priority and these cores. `next` is read once the errand is done.
  bool stand_in(Errand errand, int priority, const CoreSet& cores, Mode mode, const Vigil& next);

 private:
  struct Staff {
    Jobs jobs;
    std::array<std::unique_ptr<Worker>, limits::kThreads> workers;
  };

  // After fork() the workers do not exist.
  bool is_inherited() const;
  void grow_to(int workers);
  bool take(int index);

  std::unique_ptr<Staff> staff_ = std::make_unique<Staff>();
  std::mutex growth_mutex_;
  std::atomic<int> size_ = 0;
  std::atomic<int> cores_;
  std::atomic<int> at_work_ = 0;
  std::atomic<Hired> hired_ = 0;
  int forks_;
};

}  // namespace rush
