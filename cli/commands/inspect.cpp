#include <fmt/core.h>

#include <stdexcept>

#include "commands/commands.h"
#include "commands/job.h"
#include "common/text.h"
#include "inputs/made_up.h"

namespace rushlight::cli {
namespace {

PlanSummary summarise_plan(Job& job, const Options& options) {
  PlanSummary plan;
  plan.assumptions = feed_made_up(job.feed(), options);
  plan.inputs = job.feed().signatures();
  plan.outputs = job.prepare();
  const PlanInfo info = job.session().plan_info();
  plan.steps = info.step_count;
  plan.flops = info.flops;
  plan.working_bytes = info.working_bytes;
  return plan;
}

}  // namespace

InspectReport inspect(const Options& options) {
  Job job(options);
  const Model& model = job.model();
  const ModelInfo info = model.info();
  InspectReport report;
  report.model = options.model;
  report.format = info.format;
  report.producer = info.producer;
  report.parameters = info.parameter_count;
  report.weight_bytes = info.weight_bytes;
  for (const Port& port : model.inputs()) report.inputs.push_back(signature_of(port));
  for (const Port& port : model.outputs()) report.outputs.push_back(signature_of(port));
  for (const OperatorUse& use : model.operators())
    report.operators.push_back({use.name, use.count});
  try {
    report.plan = summarise_plan(job, options);
  } catch (const std::runtime_error& error) {
    // Where only a guess at the shapes failed, the rest is still worth showing.
    if (options.picture.size || !options.shapes.empty()) throw;
    warn(fmt::format("FLOPs and working memory are left out; try --size or --shape. {}",
                     error.what()));
  }
  return report;
}

}  // namespace rushlight::cli
