#include "tools/latency/doctor.h"

#include <gtest/gtest.h>

#include <functional>

namespace rush::test {
namespace {

using tools::Evidence;

// The causes found in twenty runs of 10 ms on a phone, each of which is changed in one way.
std::string causes_with(const std::function<void(Evidence&, RunRecord&)>& change) {
  Evidence evidence{.threads = 4,
                    .useful_threads = 4,
                    .cores = 8,
                    .big_cores = 4,
                    .nanoseconds_per_page_fault = 1000};
  evidence.log.best_in_loop = 9 * kMillisecond;
  RunRecord run{.duration = 10 * kMillisecond,
                .gap = 20 * kMillisecond,
                .off_core = 100 * kMicrosecond,
                .page_faults = 2,
                .crew = {.time = 9 * kMillisecond, .thread_time = 36 * kMillisecond},
                .priority = 0,
                .allowed_cores = 8};
  change(evidence, run);
  evidence.log.runs.assign(20, run);
  std::string names;
  for (const tools::Cause& cause : diagnose(evidence))
    names += (names.empty() ? "" : " ") + std::string(cause.name);
  return names;
}

TEST(Doctor, NamesNothingThatCostsNothing) {
  EXPECT_EQ(causes_with([](Evidence&, RunRecord&) {}), "");
  EXPECT_EQ(causes_with([](Evidence&, RunRecord& run) { run.priority = 10; }), "");
  EXPECT_EQ(causes_with([](Evidence& all, RunRecord&) { all.quota = 4; }), "");
  EXPECT_EQ(causes_with([](Evidence&, RunRecord& run) {
              run.has_big_core = false;
              run.had_stand_in = true;
            }),
            "");
}

TEST(Doctor, NamesWhatOnlyAPhoneOrAContainerShows) {
  EXPECT_EQ(causes_with([](Evidence&, RunRecord& run) { run.has_big_core = false; }),
            "little_cores");
  EXPECT_EQ(causes_with([](Evidence& all, RunRecord&) { all.thermal_status = 3; }), "throttled");
  EXPECT_EQ(causes_with([](Evidence& all, RunRecord&) { all.is_optimised = false; }),
            "debug_build");
  EXPECT_EQ(causes_with([](Evidence&, RunRecord& run) { run.page_faults = 3000; }), "page_faults");
  EXPECT_EQ(causes_with([](Evidence&, RunRecord& run) { run.crew.waking = 2 * kMillisecond; }),
            "sleeping_workers");
  EXPECT_EQ(causes_with([](Evidence& all, RunRecord& run) {
              all.quota = 1;
              run.off_core = 6 * kMillisecond;
            }),
            "quota");
}

TEST(Doctor, TellsALowClockFromColdCaches) {
  const auto slow_at = [](double clock) {
    return causes_with([=](Evidence& all, RunRecord& run) {
      run.duration = 20 * kMillisecond;
      all.clock_mhz = clock;
      all.top_clock_mhz = 2800;
    });
  };
  EXPECT_EQ(slow_at(1000), "low_clock");
  EXPECT_EQ(slow_at(2800), "cold_caches");
}

}  // namespace
}  // namespace rush::test
