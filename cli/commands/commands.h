#pragma once

#include "options.h"
#include "reports/reports.h"

namespace rushlight::cli {

RunReport run(const Options& options);
InspectReport inspect(const Options& options);
CheckReport check_model(Options options);
BenchReport bench(const Options& options);
ProfileReport profile(const Options& options);

}  // namespace rushlight::cli
