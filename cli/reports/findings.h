#pragma once

#include <string>

#include "reports/reports.h"

namespace rushlight::cli {

// What `check` found, in lines for people.
std::string format_findings(const CheckReport& report);

}  // namespace rushlight::cli
