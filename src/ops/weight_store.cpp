#include "ops/weight_store.h"

#include <utility>

#include "ops/packable.h"

namespace rush::ops {
namespace {

// A factor that is folded into the weights may be a new one in every call.
constexpr size_t kMostForms = 4;

}  // namespace

std::shared_ptr<const PackedForm> WeightStore::find(const Tensor& source,
                                                    const Digest& recipe) const {
  const auto found = entries_.find(source.data());
  if (found == entries_.end()) return nullptr;
  for (const Entry& entry : found->second) {
    if (!entry.source.expired() && entry.strides == source.strides && entry.recipe == recipe) {
      return entry.packed;
    }
  }
  return nullptr;
}

void WeightStore::add(const Tensor& source, const Digest& recipe,
                      std::shared_ptr<const PackedForm> packed) {
  insert(source.data(), {source.memory, source.strides, recipe, std::move(packed)});
}

void WeightStore::insert(const std::byte* address, Entry entry) {
  std::vector<Entry>& forms = entries_[address];
  if (forms.size() == kMostForms) forms.pop_back();
  forms.push_back(std::move(entry));
}

void WeightStore::take_over(WeightStore& other) {
  for (auto& [address, forms] : other.entries_) {
    for (Entry& entry : forms) insert(address, std::move(entry));
  }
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
