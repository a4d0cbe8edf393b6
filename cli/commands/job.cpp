#include "commands/job.h"

#include <fmt/core.h>

#include <numeric>

#include "common/text.h"
#include "inputs/from_files.h"
#include "inputs/made_up.h"

namespace rushlight::cli {
namespace {

constexpr Repeats kWarmUp = {.fewest = 1, .most = 20, .time = 300};

}  // namespace

Model load_model(const Options& options) {
  return Model::load(options.model, {.threads = options.threads,
                                     .plain = options.plain,
                                     .instruction_set = options.instruction_set,
                                     .outputs = options.values,
                                     .seed = options.seed});
}

Job::Job(const Options& options) : Job(options, Stopwatch()) { feed_files(feed_, options); }

Job::Job(const Options& options, Stopwatch since_start)
    : options_(&options),
      model_(load_model(options)),
      load_time_(since_start.milliseconds()),
      session_(model_),
      feed_(model_),
      selected_(model_.info().output_count) {
  std::iota(selected_.begin(), selected_.end(), size_t{0});
}

void Job::select(size_t output) {
  session_.select_outputs({std::string(model_.output(output).name)});
  selected_ = {output};
}

std::vector<Signature> Job::prepare() {
  feed_.bind(session_);
  session_.prepare();
  std::vector<Signature> outputs;
  for (const size_t index : selected_) {
    const Signature declared = signature_of(model_.output(index));
    outputs.push_back(declared.is_tensor() ? signature_of(session_.output_port(index)) : declared);
  }
  return outputs;
}

std::vector<NamedTensor> Job::results() const {
  std::vector<NamedTensor> results;
  for (const size_t index : selected_) {
    const auto tensors = tensors_of(model_.output(index).name, session_.output(index));
    results.insert(results.end(), tensors.begin(), tensors.end());
  }
  return results;
}

void Job::complete_inputs() {
  const std::vector<std::string> assumptions = feed_made_up(feed_, *options_);
  if (!assumptions.empty()) note(format_assumptions(assumptions));
  feed_.bind(session_);
}

double Job::warm_up() {
  warn_unless_optimised();
  complete_inputs();
  const double first_run = timed_run();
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
