#include "runtime/plan_cache.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/planner.h"

namespace rush {
namespace {

constexpr size_t kMostPlans = 16;

bool is_strided(const Tensor* output) { return output != nullptr && !output->dense(); }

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

bool PlanCache::matches(const Entry& entry, Tensors inputs, Tensors outputs) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!lies_alike(entry.inputs[i], *inputs[i])) return false;
    if (model_.plans_by_value(i) && !same_elements(entry.inputs[i], *inputs[i])) return false;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& kept = entry.outputs[i];
    if (is_strided(outputs[i]) ? !lies_alike(kept, *outputs[i]) : !kept.strides.empty())
      return false;
  }
  return true;
}

const Plan& PlanCache::find_or_make(Tensors inputs, Tensors outputs) {
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& e) { return matches(e, inputs, outputs); });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->plan;
  }
  Entry entry{.plan = make_plan(model_, inputs, outputs)};
  for (size_t i = 0; i < inputs.size(); ++i) {
    entry.inputs.push_back(without_elements(*inputs[i]));
    if (model_.plans_by_value(i)) entry.inputs.back().memory = inputs[i]->clone().memory;
  }
  for (const Tensor* output : outputs) {
    entry.outputs.push_back(is_strided(output) ? without_elements(*output) : Tensor{});
  }
  entries_.push_front(std::move(entry));
  if (entries_.size() > kMostPlans) entries_.pop_back();
  return entries_.front().plan;
}

size_t PlanCache::most_working_bytes() const {
  size_t most = 0;
  for (const Entry& entry : entries_) most = std::max(most, working_bytes(entry.plan, model_));
  return most;
}

size_t working_bytes(const Plan& plan, const Model& model) {
  return plan.arena_bytes + plan.scratch_bytes * model.pool().threads();
}

}  // namespace rush
