#include "base/pool/job.h"

#include <algorithm>

#include "base/shape.h"

namespace rush {
namespace {

constexpr uint32_t kUnitBits = 20;
constexpr uint32_t kMostUnits = (1U << kUnitBits) - 1;
constexpr uint32_t kMostCrews = (1U << (64 - 2 * kUnitBits)) - 1;
// A claim takes this share of what is left, so claims are few and the last ones are small.
constexpr uint32_t kClaimDivisor = 4;

uint64_t range_word(uint64_t crew, uint64_t begin, uint64_t end) {
  return (crew << kUnitBits | begin) << kUnitBits | end;
}

}  // namespace

uint32_t Job::open(int threads) {
  threads_.store(threads, std::memory_order_relaxed);
  return crew_ = crew_ % kMostCrews + 1;
}

void Job::deal(const Work& work, std::span<const int> threads) {
  work_ = work;
  tasks_per_unit_ = ceil_div(work.tasks, kMostUnits);
  const int64_t units = units_ = ceil_div(work.tasks, tasks_per_unit_);
  largest_piece_.store(static_cast<uint32_t>(ceil_div(units, work.pieces)),
                       std::memory_order_relaxed);
  unfinished_.store(units, std::memory_order_relaxed);
  const int64_t count = std::ssize(threads);
  for (int64_t i = 0; i < count; ++i) {
    ranges_[threads[i]].word.store(range_word(crew_, units * i / count, units * (i + 1) / count),
                                   std::memory_order_release);
  }
}

Job::Piece Job::claim_from(Range& range, uint32_t crew, bool from_front) const {
  uint64_t seen = range.word.load(std::memory_order_relaxed);
  while (seen >> 2 * kUnitBits == crew) {
    const Piece all{static_cast<uint32_t>(seen >> kUnitBits) & kMostUnits,
                    static_cast<uint32_t>(seen) & kMostUnits};
    if (all.empty()) break;
    const uint32_t size = std::clamp<uint32_t>((all.end - all.begin) / kClaimDivisor, 1,
                                               largest_piece_.load(std::memory_order_relaxed));
    const uint32_t cut = from_front ? all.begin + size : all.end - size;
    const Piece front{all.begin, cut};
    const Piece back{cut, all.end};
    const Piece left = from_front ? back : front;
    if (range.word.compare_exchange_weak(seen, range_word(crew, left.begin, left.end),
                                         std::memory_order_acquire, std::memory_order_relaxed)) {
      return from_front ? front : back;
    }
  }
  return {};
}

Job::Piece Job::claim(Seat seat) {
  const int threads = threads_.load(std::memory_order_relaxed);
  for (int step = 0; step < threads; ++step) {
    const Piece piece = claim_from(ranges_[(seat.thread + step) % threads], seat.crew, step == 0);
    if (!piece.empty()) return piece;
  }
  return {};
}

void Job::perform(Piece piece, int thread) const {
  work_.body(work_.context, piece.begin * tasks_per_unit_,
             std::min(piece.end * tasks_per_unit_, work_.tasks), thread);
}

double Job::finish(int64_t units) {
  if (units == 0) return 0;
  const double share = static_cast<double>(units) / static_cast<double>(units_);
  unfinished_.fetch_sub(units, std::memory_order_release);
  return share;
}

void Job::abandon(Seat seat) {
  for (Piece piece = claim(seat); !piece.empty(); piece = claim(seat))
    finish(piece.end - piece.begin);
}

}  // namespace rush
