#include <algorithm>
#include <optional>
#include <utility>

#include "commands/commands.h"
#include "commands/job.h"
#include "common/failure.h"
#include "common/text.h"
#include "inputs/expected.h"

namespace rushlight::cli {
namespace {

FindingReport owned(const Finding& found) {
  return {found.kind,          found.value,       found.node,
          found.operation,     found.repetition,  found.mismatch,
          found.element_count, found.wrong_count, {found.index, found.index + found.rank},
          found.actual,        found.expected,    found.error};
}

CheckReport refused(const Options& options, const std::string& message) {
  CheckReport report;
  report.setup = {options.model, rush_build_type(), rush_instruction_set(), options.threads, {}};
  report.refusal = message;
  // The library's list is indented; where there is none, the message is about one thing.
  for (const std::string_view line : split(message, '\n')) {
    if (line.starts_with("  ")) report.unsupported.emplace_back(trim(line));
  }
  if (report.unsupported.empty()) report.unsupported.push_back(message);
  return report;
}

std::vector<KernelUse> kernels_used(const Session& session) {
  std::vector<KernelUse> uses;
  const size_t count = session.plan_info().step_count;
  for (size_t index = 0; index < count; ++index) {
    const std::string kernel = session.step(index).kernel;
    auto use = std::ranges::find(uses, kernel, &KernelUse::kernel);
    if (use == uses.end()) use = uses.insert(use, {kernel, 0});
    ++use->steps;
  }
  std::ranges::sort(uses, [](const KernelUse& a, const KernelUse& b) {
    return a.steps != b.steps ? a.steps > b.steps : a.kernel < b.kernel;
  });
  return uses;
}

Value inputs_by_name(const Feed& feed) {
  std::vector<std::pair<Value, Value>> entries;
  entries.reserve(feed.inputs.size());
  for (const Input& input : feed.inputs) {
    entries.emplace_back(Value::from_string(input.declared.name),
                         input.value ? input.value : Value::none());
  }
  return Value::dict(entries);
}

void compare_with_plain(Job& job, Options options, CheckReport& report) {
  options.plain = true;
  const Check check = Check::models(job.model(), load_model(options), inputs_by_name(job.feed()),
                                    options.tolerance);
  report.comparison = check.info();
  for (const auto& finding : check.findings()) report.findings.push_back(owned(finding));
}

void compare_with_expected(Job& job, const std::vector<Expected>& expected, CheckReport& report) {
  for (const auto& [output, value] : expected) {
    const Check check =
        Check::values(job.session().output(output), value, report.comparison.tolerance);
    report.expected.push_back(owned(check.findings().at(0)));
    report.expected.back().value = job.model().output(output).name;
  }
}

CheckReport examine(const Options& options) {
  Job job(options);
  std::vector<Expected> expected;
  if (options.expect) {
    expected = read_expected(*options.expect, job.model());
    job.feed().bind(job.session());  // fails rather than compare the answers to made-up inputs
  }
  job.complete_inputs();
  job.session().run();

  CheckReport report;
  report.setup = job.setup();
  report.kernels = kernels_used(job.session());
  for (const NamedTensor& output : job.results()) report.outputs.push_back(summarise(output));
  compare_with_plain(job, options, report);
  report.expect = options.expect;
  compare_with_expected(job, expected, report);
  return report;
}

}  // namespace

CheckReport check_model(Options options) {
  if (options.plain) fail<UsageError>("check runs the plain path by itself. Leave out --plain.");
  // Both paths must draw the same random numbers.
  if (options.seed == 0) options.seed = 1;
  try {
    return examine(options);
  } catch (const Error& error) {
    // An input's file may be unsupported too, which says nothing about the model.
    const bool about_model = std::string_view(error.what()).starts_with(printable(options.model));
    if (error.status() != RUSH_UNSUPPORTED || !about_model) throw;
    return refused(options, error.what());
  }
}

}  // namespace rushlight::cli
