#include "runtime/plan_cache.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/clock.h"

namespace rush {
namespace {

constexpr size_t kMostPlans = 16;
// Masks that follow from shapes can be large. Past this, fewer plans are kept.
constexpr size_t kMostFoldedBytes = size_t{64} << 20U;

Tensor without_elements(Tensor tensor) {
  tensor.memory = nullptr;
  return tensor;
}

bool lies_alike(const Tensor& a, const Tensor& b) {
  return a.shape == b.shape && same_strides(a.shape, a.strides, b.strides);
}

// `kept` holds its elements densely, whatever its strides say.
bool same_elements(const Tensor& kept, const Tensor& given) {
  if (given.count() == 0) return true;
  return std::memcmp(kept.data(), given.dense() ? given.data() : given.clone().data(),
                     kept.bytes()) == 0;
}

}  // namespace

bool PlanCache::matches(const Entry& entry, const PlanRequest& request) {
  for (size_t i = 0; i < request.inputs.size(); ++i) {
    const Tensor& given = *request.inputs[i];
    if (!lies_alike(entry.inputs[i], given)) return false;
    if (request.segment.inputs[i].by_value && !same_elements(entry.inputs[i], given)) return false;
  }
  return std::ranges::equal(entry.output_strides, request.output_strides,
                            [](const Dims& kept, const Dims* asked) {
                              return asked != nullptr ? kept == *asked : kept.empty();
                            });
}

const std::shared_ptr<const Plan>& PlanCache::find_or_make(const PlanRequest& request,
                                                           int64_t& planning) {
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return matches(entry, request); });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->plan;
  }
  const int64_t start = now_ns();
  Entry entry{.plan = std::make_shared<const Plan>(make_plan(request))};
  for (size_t i = 0; i < request.inputs.size(); ++i) {
    const Tensor& given = *request.inputs[i];
    entry.inputs.push_back(without_elements(given));
    if (request.segment.inputs[i].by_value) entry.inputs.back().memory = given.clone().memory;
  }
  for (const Dims* strides : request.output_strides)
    entry.output_strides.push_back(strides != nullptr ? *strides : Dims{});
  entries_.push_front(std::move(entry));
  size_t folded = 0;
  for (const Entry& kept : entries_) folded += kept.plan->folded_bytes;
  while (entries_.size() > kMostPlans || (entries_.size() > 2 && folded > kMostFoldedBytes)) {
    folded -= entries_.back().plan->folded_bytes;
    entries_.pop_back();
  }
  planning += now_ns() - start;
  return entries_.front().plan;
}

size_t PlanCache::most_working_bytes(const Model& model) const {
  size_t most = 0;
  for (const Entry& entry : entries_) most = std::max(most, working_bytes(*entry.plan, model));
  return most;
}

size_t working_bytes(const Plan& plan, const Runnable& model) {
  return plan.arena_bytes + plan.scratch_bytes * model.cpu().threads;
}

}  // namespace rush
