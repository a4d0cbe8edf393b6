#include "commands/commands.h"
#include "commands/job.h"
#include "common/measure.h"

namespace rushlight::cli {
namespace {

Value time_runs(Job& job, const Options& options) {
  constexpr int kNoWarmUp = -1;
  return rushlight::bench(job.session(), job.staged(),
                          {.warmup = options.warmup == 0 ? kNoWarmUp : options.warmup.value_or(0),
                           .runs = options.runs.value_or(0),
                           .min_repeat_ms = options.min_repeat_ms,
                           .repeats = options.repeats});
}

}  // namespace

BenchReport bench(const Options& options) {
  Job job(options);
  const Value timing = time_runs(job, options);
  return {.setup = job.setup(),
          .load = job.load_time(),
          .timing = timing,
          .flops = job.session().plan_info().flops,
          .peak_memory_bytes = peak_memory_bytes()};
}

DoctorReport doctor(const Options& options) {
  Job job(options);
  // A short loop first shows what the same work takes while everything is warm.
  if (options.conditions.fps > 0 || options.conditions.cold_cache) job.warm_up();
  const Value timing = time_runs(job, options);
  return {job.setup(), timing.find("conditions"), job.session().report()};
}

}  // namespace rushlight::cli
