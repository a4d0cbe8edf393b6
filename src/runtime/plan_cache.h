#pragma once

#include <list>
#include <memory>
#include <vector>

#include "runtime/planner.h"

namespace rush {

// A segment's recent plans; the one used longest ago leaves first.
class PlanCache {
 public:
  // See make_plan. Allocates nothing if the plan is there, and otherwise adds to `planning` the
  // time that it takes.
  const std::shared_ptr<const Plan>& find_or_make(const PlanRequest& request, int64_t& planning);
  // The most working memory that a cached plan needs.
  size_t most_working_bytes(const Model& model) const;

 private:
  struct Entry {
    // These have elements only where the plan depends on them.
    std::vector<Tensor> inputs;
    // Empty where none were asked for.
    std::vector<Dims> output_strides;
    std::shared_ptr<const Plan> plan;
  };

  static bool matches(const Entry& entry, const PlanRequest& request);

  std::list<Entry> entries_;
};

// The arena and every thread's scratch.
size_t working_bytes(const Plan& plan, const Runnable& model);

}  // namespace rush
