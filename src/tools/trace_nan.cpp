#include "tools/trace_nan.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace rush::tools {

std::optional<Finding> trace_nan(const Trial& trial) {
  // For each value, the place of its first NaN among the sightings, or else one of these.
  constexpr size_t kUnseen = SIZE_MAX;
  constexpr size_t kClean = SIZE_MAX - 1;
  const Graph& graph = trial.graph();
  std::vector<size_t> places(graph.values.size(), kUnseen);
  std::vector<Finding> sightings;
  const auto look = [&](Occurrence where, const Value& value) {
    size_t& place = places[where.value];
    if (place < kClean) return true;
    Comparison found = find_nan(value);
    place = found.agrees() ? kClean : sightings.size();
    if (!found.agrees())
      sightings.push_back(trial.finding(Finding::Kind::kInnerNan, where, std::move(found)));
    return true;
  };
  for (size_t i = 0; i < graph.arguments.size(); ++i) {
    const auto given = trial.inputs().find(graph.inputs[i].name);
    if (given != trial.inputs().end()) look({graph.arguments[i], 0}, *given->second);
  }
  trial.watch(look);
  // An output may be a constant, which no run makes.
  const std::vector<ValuePtr> outputs = trial.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) look({graph.body.results[i], 0}, *outputs[i]);
  if (sightings.empty()) return std::nullopt;

  size_t earliest = kClean;
  const auto follow = [&](ValueId value) {
    earliest = std::min(earliest, places[value]);
    return places[value] != kClean;
  };
  bool reaches_output = false;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (find_nan(*outputs[i]).agrees()) continue;
    reaches_output = true;
    earliest = std::min(earliest, places[graph.body.results[i]]);
    trial.lineage().walk_back(graph.body.results[i], follow);
  }
  Finding& first = sightings[reaches_output ? earliest : 0];
  if (reaches_output) first.kind = Finding::Kind::kNan;
  return first;
}

}  // namespace rush::tools
