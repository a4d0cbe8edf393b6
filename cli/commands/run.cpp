#include <algorithm>
#include <utility>

#include "commands/commands.h"
#include "commands/job.h"
#include "common/failure.h"
#include "common/files.h"
#include "common/measure.h"
#include "common/text.h"
#include "results/labels.h"

namespace rushlight::cli {
namespace {

constexpr int kDefaultTop = 5;
constexpr size_t kMostValuesListed = 10;
// A slower model is run only once.
constexpr double kCheapRun = 1000;
constexpr Repeats kWarmRuns = {.fewest = 1, .most = 9, .time = 300};

// The outputs that the command deals with: all, or the one that --select names.
struct Selection {
  size_t first;
  size_t count;
};

Selection select_outputs(const Model& model, const std::optional<std::string>& wanted) {
  const std::vector<Port> ports = model.outputs();
  if (!wanted) return {0, ports.size()};
  for (size_t index = 0; index < ports.size(); ++index) {
    if (ports[index].name == *wanted) return {index, 1};
  }
  const int64_t index = parse_integer(*wanted).value_or(-1);
  if (index < 0 || index >= std::ssize(ports)) {
    fail("--select {}: the model has no such output. Give one of {}, or its position from 0.",
         printable(*wanted), format_names(ports));
  }
  return {static_cast<size_t>(index), 1};
}

struct Classifier {
  size_t output;
  std::vector<std::string> names;
};

// The first list of scores that the labels fit; failing that the first of all, which explains why.
Classifier find_classifier(std::span<const Signature> outputs,
                           const std::optional<Labels>& labels) {
  std::optional<std::pair<size_t, size_t>> found;
  for (size_t index = 0; index < outputs.size(); ++index) {
    const std::optional<size_t> classes = class_count(outputs[index].shape);
    if (!classes) continue;
    if (!labels) return {index, {}};
    const bool fits = labels_fit(*labels, *classes);
    if (!found || fits) found = {index, *classes};
    if (fits) break;
  }
  if (!found || !labels) {
    fail(
        "no output is a list of scores, shaped [batch,classes]. Leave out --labels and --top, and "
        "write the result with -o.");
  }
  const auto [index, classes] = *found;
  return {index, names_for(*labels, classes, outputs[index].name)};
}

OutputSummary summarise(const NamedTensor& output) {
  const Numbers numbers(output.tensor);
  OutputSummary summary{
      signature_of(output.name, output.tensor), measure(numbers, numbers.size()), {}};
  if (numbers.size() <= kMostValuesListed) {
    for (size_t index = 0; index < numbers.size(); ++index)
      summary.values.push_back(numbers[index]);
  }
  const Statistics& seen = summary.statistics;
  if (seen.finite < numbers.size()) {
    warn(fmt::format("output {} holds {} NaN and {} infinite among its {}.", quote(output.name),
                     format_count(seen.nan), format_count(seen.infinite),
                     format_count(numbers.size(), "value")));
  }
  return summary;
}

void warn_of_unused_options(const Options& options, const Feed& feed) {
  const PictureOptions& picture = options.picture;
  if (!feed.has_picture && (picture.size || picture.crop || picture.changes_values())) {
    warn(
        "arrays are fed as they are: the options that resize and normalise apply only to "
        "pictures.");
  }
}

std::optional<double> time_warm_run(Job& job, double first_run) {
  if (first_run > kCheapRun) return std::nullopt;
  std::vector<double> times;
  kWarmRuns.perform(std::nullopt, [&] { times.push_back(job.timed_run()); });
  return median(times);
}

}  // namespace

RunReport run(const Options& options) {
  // All that can be found wrong without running is found first.
  std::optional<Labels> labels;
  if (options.labels) labels = read_labels(*options.labels);
  Job job(options);
  warn_of_unused_options(options, job.feed());
  if (options.output) check_destination(*options.output, job.sources());
  const Selection selection = select_outputs(job.model(), options.select);

  const Stopwatch planning;
  const std::vector<Signature> planned = job.prepare();
  const double planning_time = planning.milliseconds();
  const auto selected = std::span(planned).subspan(selection.first, selection.count);
  std::optional<Classifier> classifier;
  if (labels || options.top) classifier = find_classifier(selected, labels);
  std::vector<size_t> to_write;
  if (options.output) to_write = outputs_to_write(output_format(*options.output), selected);

  warn_unless_optimised();
  RunReport report;
  report.setup = job.setup();
  report.load = job.load_time();
  report.first_run = planning_time + job.timed_run();
  std::vector<NamedTensor> outputs;
  for (size_t index = 0; index < selected.size(); ++index) {
    outputs.push_back({selected[index].name, job.session().output(selection.first + index)});
    report.outputs.push_back(summarise(outputs.back()));
  }
  report.warm_run = time_warm_run(job, report.first_run);

  if (classifier) {
    const auto& [name, scores] = outputs[classifier->output];
    report.ranking = rank_classes(name, scores, classifier->names,
                                  static_cast<size_t>(options.top.value_or(kDefaultTop)));
  }
  if (options.output) {
    std::vector<NamedTensor> chosen(to_write.size());
    std::ranges::transform(to_write, chosen.begin(), [&](size_t index) { return outputs[index]; });
    report.written =
        write_outputs(*options.output, chosen,
                      {options.output_range, options.picture.bgr, job.feed().channels_last});
  }
  return report;
}

}  // namespace rushlight::cli
