#pragma once

#include <optional>
#include <string>

#include "commands/job.h"
#include "results/label_file.h"

namespace rushlight::cli {

// Runs a job whose inputs are given, and does with its outputs what the options ask.
class Runner {
 public:
  explicit Runner(const Options& options);

  // `destination` stands in for -o.
  RunReport run(Job& job, const std::optional<std::string>& destination, bool times_warm_run);
  // What --select asks for, before any run.
  void select(Job& job) const;

 private:
  const Options* options_;
  std::optional<LabelFile> labels_;
};

}  // namespace rushlight::cli
