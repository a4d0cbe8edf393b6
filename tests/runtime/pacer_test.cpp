#include "runtime/pacer.h"

#include <gtest/gtest.h>

namespace rush::test {
namespace {

constexpr int64_t kFrame = 33 * kMillisecond;

// Returns the last start.
int64_t note_starts(Pacer& pacer, std::initializer_list<int64_t> intervals) {
  int64_t time = kSecond;
  pacer.note_start(time);
  for (const int64_t interval : intervals) pacer.note_start(time += interval);
  return time;
}

TEST(Pacer, LearnsACamerasPeriodThroughADroppedFrameAndWakesJustBeforeTheNext) {
  Pacer pacer;
  const int64_t last = note_starts(pacer, {kFrame, kFrame, 2 * kFrame, kFrame, kFrame});
  EXPECT_EQ(pacer.period(), kFrame);
  const Vigil vigil = pacer.next(10 * kMillisecond, Mode::kBalanced);
  EXPECT_LT(vigil.from, last + kFrame);
  EXPECT_GT(vigil.until, last + kFrame);
  EXPECT_LT(vigil.until - vigil.from, kMillisecond);
  EXPECT_EQ(pacer.next(10 * kMillisecond, Mode::kBattery).until, 0);
}

TEST(Pacer, ExpectsNothingOfIrregularCallsUnlessAPeriodIsStated) {
  Pacer pacer;
  note_starts(pacer, {kFrame, 9 * kFrame, 3 * kFrame, 20 * kFrame, 5 * kFrame});
  EXPECT_EQ(pacer.next(kMillisecond, Mode::kLatency).until, 0);
  pacer.set_period(kFrame);
  EXPECT_GT(pacer.next(kMillisecond, Mode::kLatency).until, 0);
}

}  // namespace
}  // namespace rush::test
