#pragma once

#include <compare>
#include <map>
#include <string>

#include "base/dims.h"
#include "graph/graph.h"
#include "plan/choice.h"

namespace rush {

// Names a node's steps at one set of shapes, as a profile shows them.
struct StepName {
  static StepName of(const Origin& origin, const Dims& input, const Dims& output);

  std::string node;
  std::string operation;
  std::string shapes;

  auto operator<=>(const StepName&) const = default;
};

using Tuning = std::map<StepName, Choice>;

}  // namespace rush
