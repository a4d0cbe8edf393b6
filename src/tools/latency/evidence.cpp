#include "tools/latency/evidence.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace rush::tools {
namespace {

// The system counts faults but does not time them, so some are made and timed here.
std::optional<double> time_page_faults() {
#ifdef __linux__
  constexpr size_t kBytes = size_t{1} << 20;
  constexpr size_t kSmallestPage = 4096;
  void* fresh = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) return std::nullopt;
  const int64_t faults_before = own_page_faults().value_or(0);
  const int64_t start = own_processor_time().value_or(0);
  for (size_t i = 0; i < kBytes; i += kSmallestPage) static_cast<volatile char*>(fresh)[i] = 1;
  const int64_t time = own_processor_time().value_or(0) - start;
  const int64_t faults = own_page_faults().value_or(0) - faults_before;
  munmap(fresh, kBytes);
  if (faults > 0) return static_cast<double>(time) / static_cast<double>(faults);
#endif
  return std::nullopt;
}

std::optional<double> megahertz_of(int core, const char* file) {
  if (core < 0) return std::nullopt;
  const std::optional<double> kilohertz = number_in(core_folder("", core) + "/cpufreq/" + file);
  return kilohertz ? std::optional(*kilohertz / 1000) : std::nullopt;
}

}  // namespace

Evidence Evidence::gather(Session& session, const std::string& build_type) {
  static const std::optional<double> kFaultCost = time_page_faults();
  const Engine& engine = *session.model().engine();
  RunLog::Contents log = session.supervisor().log().read();
  const int core = log.runs.empty() ? own_core() : log.runs.back().core;
  return {.log = std::move(log),
          .build_type = build_type,
#if defined(__OPTIMIZE__) || (defined(_MSC_VER) && defined(NDEBUG))
          .is_optimised = true,
#else
          .is_optimised = false,
#endif
          .mode = engine.mode,
          .threads = engine.cpu.threads,
          .useful_threads = engine.useful_threads,
          .cores = static_cast<int>(core_layout().all.count()),
          .big_cores = static_cast<int>(core_layout().big.count()),
          .quota = core_quota(),
          .clock_mhz = megahertz_of(core, "scaling_cur_freq"),
          .top_clock_mhz = megahertz_of(core, "cpuinfo_max_freq"),
          .thermal_status = rush::thermal_status(),
          .nanoseconds_per_page_fault = kFaultCost};
}

}  // namespace rush::tools
