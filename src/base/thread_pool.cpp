#include "base/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <system_error>

#include "base/shape.h"

#ifdef __linux__
#include <sched.h>
#endif
#ifndef _WIN32
#include <unistd.h>
#endif
#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace rush {
namespace {

constexpr int kMostDefaultThreads = 8;
constexpr std::chrono::microseconds kLongestSpin{500};
constexpr int kSpinsPerCheck = 64;
constexpr int kSpinsBeforeYield = 4096;
// A claim takes this share of what is left, so claims are few and the last ones are small.
constexpr uint64_t kClaimDivisor = 4;
constexpr int64_t kMostUnits = int64_t{1} << 31;

void relax() {
#if defined(__x86_64__) || defined(_M_X64)
  _mm_pause();
#elif defined(__aarch64__) || defined(__arm__)
  __asm__ volatile("yield");
#endif
}

int64_t process_id() {
#ifdef _WIN32
  return 0;
#else
  return getpid();
#endif
}

struct Claim {
  uint64_t begin = 0;
  uint64_t end = 0;

  bool empty() const { return begin == end; }
  uint64_t packed() const { return begin << 32U | end; }
};

Claim claim(std::atomic<uint64_t>& bounds, bool from_front) {
  uint64_t seen = bounds.load(std::memory_order_relaxed);
  while (true) {
    const Claim all{seen >> 32U, seen & 0xffffffffU};
    if (all.empty()) return all;
    const uint64_t size = std::max<uint64_t>((all.end - all.begin) / kClaimDivisor, 1);
    const uint64_t cut = from_front ? all.begin + size : all.end - size;
    const Claim front{all.begin, cut};
    const Claim back{cut, all.end};
    if (bounds.compare_exchange_weak(seen, (from_front ? back : front).packed(),
                                     std::memory_order_acquire, std::memory_order_relaxed)) {
      return from_front ? front : back;
    }
  }
}

}  // namespace

int default_thread_count() {
  auto cores = static_cast<int>(std::thread::hardware_concurrency());
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  return std::clamp(cores, 1, kMostDefaultThreads);
}

ThreadPool::ThreadPool(int threads)
    : ranges_(threads),
      workers_(std::make_unique<std::vector<std::thread>>()),
      process_(process_id()) {
  workers_->reserve(threads);
  for (int thread = 1; thread < threads; ++thread) {
    try {
      workers_->emplace_back([this, thread] { serve(thread); });
    } catch (const std::system_error&) {
      break;  // The ranges of workers that the system refused are stolen by the others.
    }
  }
}

ThreadPool::~ThreadPool() {
  if (process_ != process_id()) {
    // After fork() the workers do not exist, and their handles can be neither joined nor dropped.
    [[maybe_unused]] const auto* abandoned = workers_.release();
    return;
  }
  stopping_.store(true);
  generation_.fetch_add(1);
  generation_.notify_all();
  for (std::thread& worker : *workers_) worker.join();
}

void ThreadPool::run(int64_t tasks, Body body, const void* context) {
  body_ = body;
  context_ = context;
  tasks_ = tasks;
  tasks_per_unit_ = ceil_div(tasks, kMostUnits);
  const auto units = static_cast<uint64_t>(ceil_div(tasks, tasks_per_unit_));
  unfinished_.store(static_cast<int64_t>(units), std::memory_order_relaxed);
  const uint64_t count = ranges_.size();
  for (uint64_t i = 0; i < count; ++i) {
    const Claim share{units * i / count, units * (i + 1) / count};
    ranges_[i].bounds.store(share.packed(), std::memory_order_release);
  }
  generation_.fetch_add(1);
  if (sleepers_.load() > 0) generation_.notify_all();

  help(0);
  for (int64_t spins = 0; unfinished_.load(std::memory_order_acquire) != 0; ++spins) {
    // A worker that is this late has probably lost its core, perhaps to this very thread.
    spins < kSpinsBeforeYield ? relax() : std::this_thread::yield();
  }
}

void ThreadPool::help(int thread) {
  int64_t finished = 0;
  for (int step = 0; step < threads(); ++step) {
    std::atomic<uint64_t>& bounds = ranges_[(thread + step) % threads()].bounds;
    for (Claim mine = claim(bounds, step == 0); !mine.empty(); mine = claim(bounds, step == 0)) {
      const auto begin = static_cast<int64_t>(mine.begin);
      const auto end = static_cast<int64_t>(mine.end);
      body_(context_, begin * tasks_per_unit_, std::min(end * tasks_per_unit_, tasks_), thread);
      finished += end - begin;
    }
  }
  if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
}

void ThreadPool::serve(int thread) {
  while (true) {
    const uint32_t seen = generation_.load();
    if (stopping_.load()) return;
    help(thread);
    await_job(seen);
  }
}

void ThreadPool::await_job(uint32_t seen) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestSpin;
  while (leased_.load(std::memory_order_relaxed) && std::chrono::steady_clock::now() < deadline) {
    for (int spins = 0; spins < kSpinsPerCheck; ++spins) {
      if (generation_.load(std::memory_order_relaxed) != seen) return;
      relax();
    }
  }
  sleepers_.fetch_add(1);
  generation_.wait(seen);
  sleepers_.fetch_sub(1);
}

Team::Team(ThreadPool* pool, std::byte* scratch, size_t scratch_bytes)
    : scratch_(scratch), scratch_bytes_(scratch_bytes) {
  if (pool != nullptr && pool->threads() > 1 &&
      !pool->leased_.exchange(true, std::memory_order_acquire)) {
    pool_ = pool;
  }
}

Team::~Team() {
  if (pool_ != nullptr) pool_->leased_.store(false, std::memory_order_release);
}

}  // namespace rush
