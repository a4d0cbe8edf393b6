#include "commands/run.h"

#include <algorithm>
#include <utility>

#include "commands/commands.h"
#include "common/failure.h"
#include "common/files.h"
#include "common/measure.h"
#include "common/text.h"

namespace rushlight::cli {
namespace {

constexpr int kDefaultTop = 5;
// A slower model is run only once.
constexpr double kCheapRun = 1000;
constexpr Repeats kWarmRuns = {.fewest = 1, .most = 9, .time = 300};

size_t find_output(const Model& model, const std::string& wanted) {
  const std::vector<Port> ports = model.outputs();
  for (size_t index = 0; index < ports.size(); ++index) {
    if (ports[index].name == wanted) return index;
  }
  const int64_t index = parse_integer(wanted).value_or(-1);
  if (index < 0 || index >= std::ssize(ports)) {
    fail(
        "--select {}: the model has no such output. Give one of {}, or its position from 0. For a "
        "value inside an ONNX model, use --value.",
        printable(wanted), format_names(ports));
  }
  return static_cast<size_t>(index);
}

struct Classifier {
  size_t output;
  std::vector<std::string> names;
};

// The first list of scores that the labels fit; failing that the first of all, which explains why.
Classifier find_classifier(std::span<const Signature> outputs, std::optional<LabelFile>& labels) {
  std::optional<std::string> misfit;
  for (size_t index = 0; index < outputs.size(); ++index) {
    const std::optional<size_t> classes = class_count(outputs[index].shape);
    if (!classes || outputs[index].dtype == RUSH_STRING) continue;
    if (!labels) return {index, {}};
    try {
      return {index, labels->names_for(*classes)};
    } catch (const Failure& failure) {
      if (!misfit)
        misfit = fmt::format("{} The scores are those of output {}.", failure.what(),
                             quote(outputs[index].name));
    }
  }
  fail("{}", misfit.value_or("no output is a list of scores, shaped [batch,classes]. Leave out "
                             "--labels and --top, and write the result with -o."));
}

// What --labels, --top and -o make of the outputs.
struct Uses {
  std::optional<Classifier> classifier;
  std::vector<size_t> to_write;
};

Uses choose_uses(std::span<const Signature> outputs, const Options& options,
                 std::optional<LabelFile>& labels, bool quiet) {
  Uses uses;
  if (options.labels || options.top) uses.classifier = find_classifier(outputs, labels);
  if (options.output) uses.to_write = outputs_to_write(output_format(*options.output), outputs);
  if (uses.to_write.size() == 1 && outputs.size() > 1 && !quiet) {
    note(fmt::format(
        "writing only {} of the {} outputs: choose with --select, or write all to a .npz file",
        quote(outputs[uses.to_write[0]].name), outputs.size()));
  }
  return uses;
}

void warn_unless_finite(const OutputSummary& output) {
  const Statistics& seen = output.statistics;
  if (seen.nan + seen.infinite == 0) return;
  warn(fmt::format("output {} holds {} NaN and {} infinite among its {}.",
                   quote(output.signature.name), format_count(seen.nan),
                   format_count(seen.infinite),
                   format_count(seen.finite + seen.nan + seen.infinite, "value")));
}

void warn_of_unused_options(const Options& options, const Feed& feed) {
  const PictureOptions& picture = options.picture;
  if (!feed.has_picture && (picture.size || picture.crop || picture.changes_values())) {
    warn(
        "arrays are fed as they are: the options that resize and normalise apply only to "
        "pictures.");
  }
  const bool writes_sound = options.output && output_format(*options.output) == OutputFormat::kWav;
  if (!feed.rate && (options.sound.standardize || (options.sound.rate && !writes_sound)))
    warn("no input is a sound, so --rate and --standardize have no effect.");
  if (options.tokenizer && !feed.has_text)
    warn("no input is a text, so --tokenizer has no effect.");
}

std::optional<double> time_warm_run(Job& job, double first_run) {
  if (first_run > kCheapRun) return std::nullopt;
  std::vector<double> times;
  kWarmRuns.perform(std::nullopt, [&] { times.push_back(job.timed_run()); });
  return median(times);
}

}  // namespace

Runner::Runner(const Options& options) : options_(&options) {
  if (options.labels) labels_.emplace(*options.labels);
}

void Runner::select(Job& job) const {
  if (options_->select) job.select(find_output(job.model(), *options_->select));
}

RunReport Runner::run(Job& job, const std::optional<std::string>& destination,
                      bool times_warm_run) {
  const Options& options = *options_;
  // All that can be found wrong without running is found first.
  if (destination) check_destination(*destination, job.sources());
  const Stopwatch planning;
  const std::vector<Signature> planned = job.prepare();
  const double planning_time = planning.milliseconds();
  std::optional<Uses> uses;
  if (std::ranges::all_of(planned, &Signature::is_tensor)) {
    uses = choose_uses(planned, options, labels_, job.feed().quiet);
  }

  RunReport report;
  report.setup = job.setup();
  report.load = job.load_time();
  report.first_run = (options.remote ? 0 : planning_time) + job.timed_run();
  const std::vector<NamedTensor> outputs = job.results();
  std::vector<Signature> made;
  for (const NamedTensor& output : outputs) {
    report.outputs.push_back(summarise(output));
    warn_unless_finite(report.outputs.back());
    made.push_back(report.outputs.back().signature);
  }
  if (!uses) uses = choose_uses(made, options, labels_, job.feed().quiet);
  if (times_warm_run) report.warm_run = time_warm_run(job, report.first_run);

  if (const auto& classifier = uses->classifier) {
    const auto& [name, scores] = outputs[classifier->output];
    report.ranking = rank_classes(name, scores, classifier->names,
                                  static_cast<size_t>(options.top.value_or(kDefaultTop)));
  }
  if (destination) {
    std::vector<NamedTensor> chosen(uses->to_write.size());
    std::ranges::transform(uses->to_write, chosen.begin(),
                           [&](size_t index) { return outputs[index]; });
    WriteOptions how{options.output_range,
                     options.sound.rate ? options.sound.rate : job.feed().rate};
    how.picture.bgr = options.picture.bgr;
    how.picture.channels_last = job.feed().channels_last;
    report.written = write_outputs(*destination, chosen, how);
  }
  return report;
}

RunReport run(const Options& options) {
  Runner runner(options);
  Job job(options);
  warn_of_unused_options(options, job.feed());
  runner.select(job);
  warn_unless_optimised(job.setup().build_type);
  return runner.run(job, options.output, /*times_warm_run=*/true);
}

}  // namespace rushlight::cli
