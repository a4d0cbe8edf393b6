#pragma once

#include "tools/latency/field.h"

namespace rush::tools {

// How much is run. The C ABI explains these.
struct Amount {
  int warmup = 0;
  int runs = 0;
  int repeats = 0;
  double min_repeat_ms = 0;
};

// docs/latency.md lists the report's keys. The session's log is left with the timed runs alone.
ValuePtr evaluate_latency(Session& session, const Workload& workload, const Conditions& conditions,
                          const Amount& amount);

}  // namespace rush::tools
