#pragma once

// Finds by measurement the steps that the cost model chooses badly for.

#include <functional>

#include "tools/latency/field.h"

namespace rush::tools {

struct TuneOptions {
  Conditions conditions;
  int64_t budget = 0;
  // Told of the races that are done. What it throws ends the work.
  std::function<void(const char* stage, size_t done, size_t total)> progress;
};

struct Tuned {
  Tuning tuning;  // empty unless the whole is clearly faster with it
  size_t candidates = 0;
  bool is_complete = true;
  double untuned_ms = 0;
  double tuned_ms = 0;
};

// Runs the session's inputs in sessions of its own, which that one's interruption ends.
Tuned tune(Session& session, const Workload& workload, const TuneOptions& options);

}  // namespace rush::tools
