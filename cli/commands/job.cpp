#include "commands/job.h"

#include <fmt/core.h>

#include "common/text.h"
#include "inputs/from_files.h"
#include "inputs/made_up.h"

namespace rushlight::cli {
namespace {

constexpr Repeats kWarmUp = {.fewest = 1, .most = 20, .time = 300};

}  // namespace

Job::Job(const Options& options) : Job(options, Stopwatch()) { feed_files(feed_, options); }

Job::Job(const Options& options, Stopwatch since_start)
    : options_(&options),
      model_(Model::load(options.model, {.threads = options.threads,
                                         .plain = options.plain,
                                         .instruction_set = options.instruction_set})),
      load_time_(since_start.milliseconds()),
      session_(model_),
      feed_(model_) {}

std::vector<Signature> Job::prepare() {
  feed_.bind(session_);
  session_.prepare();
  std::vector<Signature> outputs(model_.info().output_count);
  for (size_t index = 0; index < outputs.size(); ++index) {
    outputs[index] = signature_of(session_.output_port(index));
  }
  return outputs;
}

double Job::warm_up() {
  warn_unless_optimised();
  const std::vector<std::string> assumptions = feed_made_up(feed_, *options_);
  if (!assumptions.empty()) note(format_assumptions(assumptions));

  const Stopwatch watch;
  for (const Signature& output : prepare()) {
    session_.bind_output(output.name, Value::zeros(output.dtype, output.shape));
  }
  session_.run();
  const double first_run = watch.milliseconds();
  kWarmUp.perform(options_->warmup, [&] { session_.run(); });
  return first_run;
}

double Job::timed_run() {
  const Stopwatch watch;
  session_.run();
  return watch.milliseconds();
}

Setup Job::setup() const {
  const ModelInfo info = model_.info();
  return {options_->model, rush_build_type(), info.instruction_set, info.threads,
          feed_.signatures()};
}

std::vector<std::string> Job::sources() const {
  std::vector<std::string> paths = feed_.files;
  paths.push_back(options_->model);
  if (options_->labels) paths.push_back(*options_->labels);
  return paths;
}

void warn_unless_optimised() {
  if (build_type() == "Release") return;
  warn(fmt::format("this is a {} build, whose times may mislead. Time a Release build.",
                   quote(build_type())));
}

}  // namespace rushlight::cli
