#pragma once

#include <optional>
#include <string>

#include "runtime/session.h"

namespace rush::tools {

// All that a diagnosis goes by. What the system does not tell is absent.
struct Evidence {
  // Any thread may call this, even during a run.
  static Evidence gather(Session& session, const std::string& build_type);

  RunLog::Contents log;
  std::string build_type;
  bool is_optimised = true;
  Mode mode = Mode::kBalanced;
  int threads = 1;
  int useful_threads = 1;
  int cores = 1;
  int big_cores = 1;
  std::optional<double> quota;
  // Of the core that the latest run ended on.
  std::optional<double> clock_mhz;
  std::optional<double> top_clock_mhz;
  std::optional<int> thermal_status;
  std::optional<double> nanoseconds_per_page_fault;
};

}  // namespace rush::tools
