#pragma once

#include <string>
#include <vector>

#include "common/tensors.h"

namespace rushlight::cli {

struct OutputSummary {
  Signature signature;
  Statistics statistics;
  std::vector<double> values;        // all of them, where they are few
  std::vector<std::string> strings;  // the first few
  bool has_more_strings = false;
};

OutputSummary summarise(const NamedTensor& output);

}  // namespace rushlight::cli
