#include "commands/commands.h"
#include "commands/job.h"
#include "common/measure.h"

namespace rushlight::cli {
namespace {

constexpr Repeats kTimedRuns = {.fewest = 5, .most = 10'000, .time = 2000};

}  // namespace

BenchReport bench(const Options& options) {
  Job job(options);
  const double first_run = job.warm_up();
  std::vector<double> times;
  kTimedRuns.perform(options.runs, [&] { times.push_back(job.timed_run()); });
  return {.setup = job.setup(),
          .runs = times.size(),
          .load = job.load_time(),
          .first_run = first_run,
          .min = percentile(times, 0),
          .median = median(times),
          .p90 = percentile(times, 90),
          .p99 = percentile(times, 99),
          .max = percentile(times, 100),
          .flops = job.session().plan_info().flops,
          .peak_memory_bytes = peak_memory_bytes()};
}

}  // namespace rushlight::cli
