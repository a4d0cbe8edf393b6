#include "tools/latency/ledger.h"

#include "tools/latency/statistics.h"

namespace rush::tools {
namespace {

// Long enough for a core to doze, and for other work to take its caches.
constexpr int64_t kPause = 2 * kMillisecond;

// What the shared steps would have saved if every helper had had a core.
double lost_to_missing_helpers(const Crew::Tally& crew) {
  if (crew.missing_time == 0) return 0;
  return static_cast<double>(crew.time) * static_cast<double>(crew.missing_time) /
         static_cast<double>(crew.thread_time + crew.missing_time);
}

}  // namespace

Ledger::Ledger(const Evidence& evidence) {
  std::vector<RunRecord> log = evidence.log.runs;
  if (!log.empty()) latest = log.back();
  std::erase_if(log, [](const RunRecord& run) { return run.is_first; });
  runs = log.size();
  if (runs == 0) return;
  using Run = const RunRecord&;
  const auto average = [&](const auto& figure) {
    double sum = 0;
    for (Run run : log) sum += static_cast<double>(figure(run));
    return sum / static_cast<double>(runs);
  };
  const auto time = [&](const auto& figure) { return in_milliseconds(average(figure)); };

  std::vector<double> durations;
  durations.reserve(runs);
  for (Run run : log) durations.push_back(in_milliseconds(run.duration));
  median = median_of(durations);
  slowest = std::ranges::max(durations);
  mean = std::max(time([](Run run) { return run.duration; }), in_milliseconds(1));

  if (latest.off_core) {
    const double own = time([](Run run) { return run.off_core.value_or(0); });
    off_core = own / mean;
    waiting = own + time([](Run run) { return run.crew.stalled; }) +
              time([](Run run) { return lost_to_missing_helpers(run.crew); });
  }
  if (const double shared = time([](Run run) { return run.crew.time; }); shared > 0)
    short_handed =
        time([](Run run) { return std::min(run.crew.missing_time, run.crew.time); }) / shared;
  waking = time([](Run run) { return run.crew.waking; });
  replanning = time([](Run run) { return run.planning; });
  copying = time([](Run run) { return run.copying; });
  if (latest.page_faults)
    page_faults = average([](Run run) { return run.page_faults.value_or(0); });
  if (page_faults && evidence.nanoseconds_per_page_fault)
    faulting = in_milliseconds(*page_faults * *evidence.nanoseconds_per_page_fault);

  // The parts can overlap, as when a core is lost during a copy.
  computing = mean;
  const auto book = [this](double& part) { computing -= part = std::min(part, computing); };
  if (waiting) book(*waiting);
  for (double* part : {&waking, &replanning, &copying}) book(*part);
  if (faulting) book(*faulting);

  new_shapes = average([](Run run) { return run.has_new_shapes; });
  after_a_pause = average([](Run run) { return run.gap > kPause; });
  with_stand_in = average([](Run run) { return run.had_stand_in; });
  on_one_core = average([](Run run) { return run.allowed_cores == 1 && !run.had_stand_in; });
  on_little_cores = average([](Run run) { return !run.has_big_core && !run.had_stand_in; });
}

}  // namespace rush::tools
