#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/error.h"
#include "base/limits.h"
#include "base/shape.h"
#include "base/thread_pool.h"

namespace rush::test {
namespace {

constexpr int64_t kLongJob = 1'000'000;

TEST(ThreadPool, EveryTaskRunsOnceHoweverManyThreadsThereAre) {
  for (const int threads : {1, 2, 3, 7}) {
    ThreadPool pool(threads);
    const Team team(&pool, nullptr, 0);
    for (int64_t tasks = 0; tasks < 300; ++tasks) {
      std::vector<int> runs(tasks, 0);
      team.for_ranges(tasks, kLongJob, [&](int64_t begin, int64_t end, int thread) {
        for (int64_t task = begin; task < end; ++task) runs[task] += thread < threads ? 1 : 2;
      });
      ASSERT_EQ(std::ranges::count(runs, 1), tasks);
    }
  }
}

TEST(ThreadPool, AStuckThreadsShareIsStolen) {
  ThreadPool pool(2);
  std::atomic<int64_t> left = 100;
  // Whoever claims the first task holds it until everything else is done.
  Team(&pool, nullptr, 0).for_ranges(left, kLongJob, [&](int64_t begin, int64_t end, int) {
    left -= end - begin;
    while (begin == 0 && left > 0) std::this_thread::yield();
  });
  EXPECT_EQ(left, 0);
}

TEST(ThreadPool, MoreTasksThanThirtyTwoBitsHoldAreAllCovered) {
  ThreadPool pool(3);
  constexpr int64_t kTasks = (int64_t{1} << 35) + 7;
  std::atomic<int64_t> covered = 0;
  Team(&pool, nullptr, 0).for_ranges(kTasks, kLongJob, [&](int64_t begin, int64_t end, int) {
    covered += end - begin;
  });
  EXPECT_EQ(covered, kTasks);
}

TEST(ThreadPool, ASmallJobAndASecondTeamStayOnTheCallingThread) {
  ThreadPool pool(2);
  const Team first(&pool, nullptr, 0);
  const Team second(&pool, nullptr, 0);
  int calls = 0;
  first.for_ranges(100, 100, [&](int64_t, int64_t, int) { ++calls; });
  second.for_ranges(100, kLongJob, [&](int64_t, int64_t, int) { ++calls; });
  EXPECT_EQ(calls, 2);
}

TEST(Printable, KeepsTextAndEscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("größe 画像 🙂"), "größe 画像 🙂");
  EXPECT_EQ(printable("a\x1b[2J\n"), R"(a\x1b[2J\x0a)");
  EXPECT_EQ(printable("\xc2\x9b\xff\xe2\x82"), R"(\xc2\x9b\xff\xe2\x82)");
}

TEST(Shape, SizesThatWouldOverflowAreRefused) {
  constexpr int64_t kHuge = int64_t{1} << 32;
  EXPECT_THROW(check_shape(Dims{kHuge, kHuge}), Error);
  EXPECT_THROW(check_shape(Dims{kHuge, 0, kHuge}), Error);
  EXPECT_THROW(check_shape(Dims{2, -1}), Error);
  EXPECT_NO_THROW(check_shape(Dims{limits::kElements, 0}));
}

TEST(Shape, BroadcastingFollowsNumPy) {
  EXPECT_EQ(broadcast_shapes(Dims{2, 1, 3}, Dims{4, 1}), (Dims{2, 4, 3}));
  EXPECT_EQ(broadcast_shapes(Dims{1}, Dims{0}), Dims{0});
  EXPECT_THROW(broadcast_shapes(Dims{2}, Dims{0}), Error);
}

}  // namespace
}  // namespace rush::test
