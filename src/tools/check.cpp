#include "tools/check.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "tools/trace_nan.h"
#include "tools/trial.h"

namespace rush::tools {
namespace {

using Kind = Finding::Kind;

// Operators whose floats can change far more than their inputs: those that go in steps, and those
// that sample at computed places. Optimisation leaves them as they are.
constexpr auto kSensitive = std::to_array<std::string_view>(
    {"Bernoulli", "Ceil", "Floor", "Hardmax", "Mod", "Round", "Shrink", "Sign", "ThresholdedRelu",
     "DeformConv", "GridSample", "MaxRoiPool", "RoiAlign"});
constexpr auto kSums = std::to_array<std::string_view>({"Add", "Sub", "Sum"});

template <class Names>
bool is_among(const Origin* origin, const Names& names) {
  return origin != nullptr && std::ranges::find(names, origin->operation) != names.end();
}

// A copy with memory of its own, whose size is added to `bytes`.
ValuePtr copy_of(const Value& value, size_t& bytes) {
  constexpr size_t kOverhead = 512;
  bytes += kOverhead;
  if (const auto* tensor = value.as<Tensor>()) {
    bytes += tensor->bytes();
    return make_value(tensor->clone());
  }
  const auto* list = value.as<List>();
  if (list == nullptr) return make_value(std::monostate{});
  List copy;
  for (const ValuePtr& item : list->items) copy.items.push_back(copy_of(*item, bytes));
  return make_value(std::move(copy));
}

// Takes the model's values in the order in which it makes them, as many at a time as fit in
// memory, and has the reference make the same ones.
class Checker {
 public:
  Checker(const Trial& model, const Trial& reference, const CheckOptions& options)
      : model_(model),
        reference_(reference),
        options_(options),
        standings_(reference.graph().values.size()) {}

  Check run() {
    bool finished = false;
    while (!finished && !difference_) {
      std::vector<Sample> samples;
      finished = take_samples(samples);
      compare_with_reference(samples);
      for (const auto& [where, copy, comparison] : samples) {
        if (comparison && !difference_) judge(where, where.value, *comparison);
      }
    }
    if (!difference_) compare_outputs();
    Check check{options_.tolerance, compared_, flipped_};
    for (const auto& finding : {difference_ ? difference_ : nearest_, flip_}) {
      if (finding) check.findings.push_back(*finding);
    }
    return check;
  }

 private:
  struct Sample {
    Occurrence where;
    ValuePtr copy;
    std::optional<Comparison> comparison;
  };
  // Of one of the reference's values, so far.
  struct Standing {
    bool compared = false;
    bool flipped = false;
    double error = 0;
  };

  // False if more are to come.
  bool take_samples(std::vector<Sample>& samples) {
    size_t bytes = 0;
    uint64_t seen = 0;
    const bool finished = model_.watch([&](Occurrence where, const Value& value) {
      if (seen++ >= taken_) samples.push_back({where, copy_of(value, bytes)});
      return samples.empty() || bytes < options_.spare_bytes;
    });
    taken_ = seen;
    return finished;
  }

  void compare_with_reference(std::vector<Sample>& samples) const {
    std::map<Occurrence, Sample*> awaited;
    for (Sample& sample : samples) awaited.emplace(sample.where, &sample);
    if (awaited.empty()) return;
    reference_.watch([&](Occurrence where, const Value& expected) {
      const auto found = awaited.extract(where);
      // Passes give ids of their own to the values that they add.
      if (found &&
          model_.graph().values[where.value].name == reference_.graph().values[where.value].name) {
        found.mapped()->comparison = compare(*found.mapped()->copy, expected, options_.tolerance);
      }
      return !awaited.empty();
    });
  }

  // As a caller gets them, from runs that nobody watches.
  void compare_outputs() {
    const std::vector<ValuePtr> actual = model_.outputs();
    const std::vector<ValuePtr> expected = reference_.outputs();
    for (size_t i = 0; i < actual.size() && !difference_; ++i) {
      const ValueId theirs = reference_.graph().body.results[i];
      const Comparison comparison = compare(*actual[i], *expected[i], options_.tolerance);
      const Standing& standing = standings_[theirs];
      if (standing.flipped || (standing.compared && comparison.agrees())) continue;
      judge({model_.graph().body.results[i], 0}, theirs, comparison);
    }
  }

  void judge(Occurrence where, ValueId theirs, const Comparison& comparison) {
    ++compared_;
    Standing& standing = standings_[theirs];
    if (comparison.agrees()) {
      if (comparison.strain > (nearest_ ? nearest_->strain : 0))
        nearest_ = model_.finding(Kind::kAgreement, where, comparison);
    } else if (follows_flip(theirs) || is_flip(theirs, comparison)) {
      if (!flip_) flip_ = model_.finding(Kind::kFlip, where, comparison);
      standing.flipped = true;
      ++flipped_;
    } else {
      difference_ = model_.finding(Kind::kDifference, where, comparison);
    }
    standing.compared = true;
    standing.error = std::max(standing.error, comparison.error);
  }

  bool follows_flip(ValueId value) const {
    bool found = false;
    if (!flip_) return found;
    reference_.lineage().walk_back(value, [&](ValueId source) {
      found = found || standings_[source].flipped;
      return !found;
    });
    return found;
  }

  // Whether the rounding in a node's inputs, which agreed, is enough to explain its difference.
  bool is_flip(ValueId value, const Comparison& comparison) const {
    const Graph& graph = reference_.graph();
    const Lineage& lineage = reference_.lineage();
    double inherited = 0;
    bool fused = false;
    lineage.walk_back(value, [&](ValueId source) {
      const ValueInfo& info = graph.values[source];
      const bool compared = standings_[source].compared;
      inherited += standings_[source].error;
      fused = fused || (!compared && lineage.origin(source) != nullptr && !info.name.empty() &&
                        is_floating(info.dtype));
      return !compared;
    });
    const DType dtype = graph.values[value].dtype;
    const Origin* origin = lineage.origin(value);
    if (!is_floating(dtype) || value_bits(dtype) <= 8 || is_among(origin, kSensitive))
      return inherited > 0 || fused;
    // What is left when two numbers all but cancel is only their errors.
    return is_among(origin, kSums) && comparison.mismatch.empty() &&
           comparison.error <= 2 * inherited;
  }

  const Trial& model_;
  const Trial& reference_;
  CheckOptions options_;
  std::vector<Standing> standings_;
  uint64_t taken_ = 0;
  uint64_t compared_ = 0;
  uint64_t flipped_ = 0;
  std::optional<Finding> nearest_;
  std::optional<Finding> flip_;
  std::optional<Finding> difference_;
};

double tolerance_for(const Graph& graph) {
  double tolerance = default_tolerance(DType::kFloat32);
  // A weight that is only stored in half precision is the same on both sides.
  for_each_block(graph.body, [&](const Block& block) {
    for (const Node& node : block.nodes) {
      for (const ValueId output : node.outputs) {
        if (output != kAbsent)
          tolerance = std::max(tolerance, default_tolerance(graph.values[output].dtype));
      }
    }
  });
  return tolerance;
}

void check_tolerance(double tolerance) {
  if (!(tolerance >= 0))
    fail(ErrorKind::kBadInput, "the tolerance is {}. Give a positive one, or 0.", tolerance);
}

}  // namespace

Check check_model(const std::shared_ptr<const Model>& model,
                  const std::shared_ptr<const Model>& reference, const Dict& inputs,
                  const CheckOptions& options) {
  check_tolerance(options.tolerance);
  if (!std::ranges::equal(model->graph().outputs, reference->graph().outputs, {}, &Port::name,
                          &Port::name)) {
    fail(ErrorKind::kBadInput, "the reference has other outputs. Load both from one file.");
  }
  const Trial ours(model, inputs);
  const Trial theirs(reference, inputs);
  CheckOptions settled = options;
  if (settled.tolerance == 0) settled.tolerance = tolerance_for(reference->graph());
  Check check = Checker(ours, theirs, settled).run();
  if (const std::optional<Finding> nan = trace_nan(ours)) {
    // The reference shows each of the nodes that the model fuses.
    const std::optional<Finding> finer = trace_nan(theirs);
    check.findings.push_back(finer && finer->kind == nan->kind ? *finer : *nan);
  }
  return check;
}

Check check_value(const Value& actual, const Value& expected, double tolerance) {
  check_tolerance(tolerance);
  if (tolerance == 0) {
    const auto* tensor = actual.as<Tensor>();
    tolerance = default_tolerance(tensor != nullptr ? tensor->dtype : DType::kFloat32);
  }
  Finding finding{compare(actual, expected, tolerance)};
  if (!finding.agrees()) finding.kind = Kind::kDifference;
  return {.tolerance = tolerance, .compared = 1, .findings = {finding}};
}

}  // namespace rush::tools
