#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/tensor.h"

namespace rush::torch {

// What recordings have computed from a model's weights alone, such as a weight norm's result. Later
// ones find the same memory here, and so share its packed form too. Any thread may use it.
class DerivedWeights {
 public:
  struct Entry {
    std::string key;
    // The memory whose addresses are in the key. The entry is void once any of it is freed.
    std::vector<std::weak_ptr<std::byte>> sources;
    std::vector<Tensor> results;
    std::vector<Dims> orders;  // that PyTorch would give them
    bool is_tuple = false;
  };

  // Past the budget, what was used longest ago leaves.
  explicit DerivedWeights(size_t budget_bytes) : budget_(budget_bytes) {}

  std::shared_ptr<const Entry> find(std::string_view key);
  void add(Entry entry);
  size_t bytes() const;

 private:
  using Entries = std::list<std::shared_ptr<const Entry>>;

  void remove(Entries::iterator entry);

  size_t budget_;
  mutable std::mutex mutex_;
  Entries entries_;  // the latest used first
  std::unordered_map<std::string_view, Entries::iterator> places_;
  size_t bytes_ = 0;
};

}  // namespace rush::torch
