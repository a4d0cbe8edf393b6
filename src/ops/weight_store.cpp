#include "ops/weight_store.h"

#include <utility>

#include "ops/packable.h"

namespace rush::ops {
namespace {

// A factor that is folded into the weights may be a new one in every call.
constexpr size_t kMostForms = 4;

}  // namespace

std::shared_ptr<const PackedForm> WeightStore::find(const Tensor& source,
                                                    const PackedForm& wanted) const {
  const auto found = entries_.find(source.data());
  if (found == entries_.end()) return nullptr;
  for (const Entry& entry : found->second) {
    if (!entry.source.expired() && entry.strides == source.strides &&
        entry.packed->same_recipe(wanted)) {
      return entry.packed;
    }
  }
  return nullptr;
}

void WeightStore::add(const Tensor& source, std::shared_ptr<const PackedForm> packed) {
  std::vector<Entry>& forms = entries_[source.data()];
  if (forms.size() == kMostForms) forms.pop_back();
  forms.push_back({source.memory, source.strides, std::move(packed)});
}

void WeightStore::forget_lost_sources() {
  for (auto& [address, forms] : entries_)
    std::erase_if(forms, [](const Entry& entry) { return entry.source.expired(); });
  std::erase_if(entries_, [](const auto& item) { return item.second.empty(); });
}

size_t WeightStore::bytes() const {
  size_t total = 0;
  for (const auto& [address, forms] : entries_) {
    for (const Entry& entry : forms) total += entry.packed->elements.bytes();
  }
  return total;
}

}  // namespace rush::ops
