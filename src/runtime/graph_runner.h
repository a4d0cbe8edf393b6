#pragma once

#include <list>
#include <vector>

#include "runtime/executor.h"
#include "runtime/runner.h"

namespace rush {

// Runs a model that is one graph, with an executor for each recent selection of its outputs.
class GraphRunner final : public Runner {
 public:
  explicit GraphRunner(const Model& model);

  void run(const Run& run, Workbench& bench) override;
  ValuePtr call(std::string_view method, std::span<const ValuePtr> arguments, const Dict& keywords,
                std::span<TensorType> types, Workbench& bench) override;
  void set_observer(const Observer& observer) override;
  size_t most_working_bytes() const override;

 private:
  Executor& executor_for(const std::vector<bool>& wanted);

  const Model& model_;
  std::list<Executor> executors_;  // the latest used first
  Observer observer_;
  std::vector<uint64_t> repetitions_;
};

}  // namespace rush
