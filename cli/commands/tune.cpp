#include "agent/message.h"
#include "commands/commands.h"
#include "commands/job.h"
#include "common/failure.h"
#include "common/files.h"
#include "common/progress.h"
#include "common/text.h"

namespace rushlight::cli {

TuneReport tune_model(const Options& options) {
  const std::string output = options.output.value_or(file_stem(options.model) + ".tuning.json");
  // Which also keeps it off the model's weight files.
  if (file_extension(output) != ".json")
    fail<UsageError>("-o {}: a tuning file is JSON. End its name in .json.", printable(output));
  Job job(options);
  check_destination(output, job.sources());
  job.get_ready_for_timing();
  const Value details = agent::message(
      {{"conditions", job.conditions()}, {"budget_seconds", options.budget_seconds}});
  ProgressLine line;
  const Value outcome =
      job.ask("tune", details, [&](std::string_view stage, size_t done, size_t total) {
        line.show(printable(stage), done, total);
      });
  const Value text = outcome.find("text");
  write_file(output, text.as_string());
  return {job.setup(), output, outcome};
}

}  // namespace rushlight::cli
