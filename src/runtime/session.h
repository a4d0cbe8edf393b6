#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "runtime/model.h"
#include "runtime/plan_cache.h"

namespace rush {

// A model's bindings, plans and working memory, for one thread at a time. It stays usable after
// any failure.
class Session {
 public:
  struct Timing {
    uint64_t start_ns = 0;
    uint64_t duration_ns = 0;
  };

  explicit Session(std::shared_ptr<const Model> model);

  const Model& model() const { return *model_; }

  // Null removes a binding.
  void bind_input(std::string_view name, ValuePtr value);
  void bind_output(std::string_view name, ValuePtr value);
  void prepare();
  void run();
  ValuePtr output(size_t index) const;

  // Runs with these inputs instead of the bound ones.
  ValuePtr call(std::string_view method, std::span<const ValuePtr> arguments, const Dict& keywords);

  // The plan last prepared or run.
  const Plan& plan() const;
  void set_profiling(bool enabled) { profiling_ = enabled; }
  // For each step, if that plan's latest run was profiled.
  std::span<const Timing> timings() const { return timings_; }

 private:
  void find_plan(std::span<const ValuePtr> inputs, std::span<const ValuePtr> outputs);
  void check_bound_output(size_t index) const;
  void execute(std::span<const ValuePtr> inputs, std::span<const ValuePtr> outputs);
  void provide_result(size_t index);
  void provide_memory();
  void run_steps();

  std::shared_ptr<const Model> model_;
  PlanCache plans_;
  const Plan* plan_ = nullptr;
  std::vector<ValuePtr> bound_inputs_;
  std::vector<ValuePtr> bound_outputs_;
  std::vector<ValuePtr> own_outputs_;
  std::vector<ValuePtr> results_;  // of the latest run, if it succeeded

  // Kept between runs only so that a run need not allocate them.
  std::vector<const Tensor*> inputs_;
  std::vector<const Tensor*> outputs_;
  std::vector<std::byte*> buffers_;

  // The arena, then each thread's scratch. All plans share it.
  std::shared_ptr<std::byte> memory_;
  size_t memory_bytes_ = 0;
  bool profiling_ = false;
  std::vector<Timing> timings_;
};

}  // namespace rush
