#pragma once

#include <optional>

#include "tools/latency/evidence.h"

namespace rush::tools {

// The recent runs, summed up. A session's first is left out, being slow in any app.
struct Ledger {
  explicit Ledger(const Evidence& evidence);

  size_t runs = 0;
  RunRecord latest;
  // In milliseconds: of the runs, and then the mean time of each part of one.
  double median = 0;
  double slowest = 0;
  double mean = 0;
  std::optional<double> waiting;
  double waking = 0;
  std::optional<double> faulting;
  double replanning = 0;
  double copying = 0;
  double computing = 0;

  std::optional<double> page_faults;  // in each run
  // Shares of the time: the caller's without a core, and the shared steps' without a helper.
  double off_core = 0;
  double short_handed = 0;
  // Shares of the runs.
  double new_shapes = 0;
  double after_a_pause = 0;
  double with_stand_in = 0;
  double on_one_core = 0;
  double on_little_cores = 0;
};

}  // namespace rush::tools
