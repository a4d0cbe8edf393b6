#pragma once

// Says why a session's runs are slower than they could be.

#include <string>
#include <vector>

#include "tools/latency/evidence.h"

namespace rush::tools {

struct Cause {
  const char* name;
  std::string explanation;
  std::string remedy;
};

// The likeliest first.
std::vector<Cause> diagnose(const Evidence& evidence);
// docs/latency.md lists its keys.
ValuePtr doctors_report(const Evidence& evidence);

}  // namespace rush::tools
