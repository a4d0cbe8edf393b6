#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "base/limits.h"
#include "base/memory.h"

namespace rush {

// Tasks, dealt out as one range for each thread. A thread eats its own range from the front, and
// then steals from the back of the others'. The job ends when its tasks are done, not when every
// worker has reported, so one that is asleep or late costs nothing.
//
// The record belongs to the pool, and serves one crew after another. Each range carries its crew's
// number, so a late worker of an earlier crew can claim nothing.
class Job {
 public:
  using Body = void (*)(const void* context, int64_t begin, int64_t end, int thread);
  struct Work {
    Body body;
    const void* context;
    int64_t tasks;
    int64_t pieces;  // at the least
  };
  struct Seat {
    uint32_t crew;
    int thread;
  };

  // The number of a new crew, of so many threads.
  uint32_t open(int threads);
  // To these threads, in even shares. The last job must be done.
  void deal(const Work& work, std::span<const int> threads);

  // Takes pieces for as long as there are any and `goes_on()`. Returns the share that it did.
  template <class GoesOn>
  double help(Seat seat, const GoesOn& goes_on) {
    int64_t units = 0;
    while (goes_on()) {
      const Piece piece = claim(seat);
      if (piece.empty()) break;
      perform(piece, seat.thread);
      units += piece.end - piece.begin;
    }
    return finish(units);
  }
  // Counts all that is unclaimed as done.
  void abandon(Seat seat);
  bool is_done() const { return unfinished_.load(std::memory_order_acquire) == 0; }

 private:
  struct Piece {
    uint32_t begin = 0;
    uint32_t end = 0;

    bool empty() const { return begin == end; }
  };
  // The crew, the begin and the end in one word, so that a claim is a single compare-and-swap.
  struct alignas(kCacheLine) Range {
    std::atomic<uint64_t> word{0};
  };

  Piece claim(Seat seat);
  Piece claim_from(Range& range, uint32_t crew, bool from_front) const;
  void perform(Piece piece, int thread) const;
  double finish(int64_t units);

  // Read only after a successful claim, which keeps the job from ending.
  Work work_{};
  int64_t units_ = 1;
  int64_t tasks_per_unit_ = 1;

  uint32_t crew_ = 0;
  std::atomic<int> threads_{0};
  std::atomic<uint32_t> largest_piece_{1};
  std::array<Range, limits::kThreads> ranges_;
  alignas(kCacheLine) std::atomic<int64_t> unfinished_{0};
};

}  // namespace rush
