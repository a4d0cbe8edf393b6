#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/value.h"
#include "runtime/session.h"
#include "tools/check.h"
#include "tools/lineage.h"

namespace rush::tools {

// One making of a value. A loop makes the same value many times.
struct Occurrence {
  ValueId value;
  uint64_t repetition;

  auto operator<=>(const Occurrence&) const = default;
};

// A model and its inputs, to be run as often as needed. Each run is a new session's first, so that
// all draw the same random numbers.
class Trial {
 public:
  // The value is lent for the call. Returning false ends the run.
  using Watcher = std::function<bool(Occurrence, const Value&)>;

  Trial(std::shared_ptr<const Model> model, const Dict& inputs, Session::Setup setup = {});

  const Graph& graph() const { return model_->graph(); }
  bool half_precision() const { return model_->cpu().half_precision; }
  const Lineage& lineage() const { return lineage_; }
  const std::map<std::string, ValuePtr>& inputs() const { return inputs_; }

  std::vector<ValuePtr> outputs() const { return run(nullptr); }
  // Shows each value that the file names, as it is made. False if the watcher ended the run.
  bool watch(const Watcher& watcher) const;
  // Adds the value's name and its node.
  Finding finding(Finding::Kind kind, Occurrence where, Comparison comparison) const;

 private:
  std::vector<ValuePtr> run(const Observer& observer) const;

  std::shared_ptr<const Model> model_;
  Lineage lineage_;
  Session::Setup setup_;
  std::map<std::string, ValuePtr> inputs_;
};

}  // namespace rush::tools
