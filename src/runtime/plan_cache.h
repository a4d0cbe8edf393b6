#pragma once

#include <list>
#include <span>
#include <vector>

#include "plan/plan.h"
#include "runtime/model.h"

namespace rush {

// A session's recent plans; the one used longest ago leaves first.
class PlanCache {
 public:
  using Tensors = std::span<const Tensor* const>;

  explicit PlanCache(const Model& model) : model_(model) {}

  // See make_plan. Allocates nothing if the plan is there. The result lives until the next call.
  const Plan& find_or_make(Tensors inputs, Tensors outputs);
  // The most working memory that a cached plan needs.
  size_t most_working_bytes() const;

 private:
  struct Entry {
    // These have elements only where the plan depends on them.
    std::vector<Tensor> inputs;
    // Without strides where the output is row-major.
    std::vector<Tensor> outputs;
    Plan plan;
  };

  bool matches(const Entry& entry, Tensors inputs, Tensors outputs) const;

  const Model& model_;
  std::list<Entry> entries_;
};

// The arena and every thread's scratch.
size_t working_bytes(const Plan& plan, const Model& model);

}  // namespace rush
