#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/digest.h"
#include "base/tensor.h"
#include "ops/weight_cache.h"

namespace rush {
class ThreadPool;
}

namespace rush::ops {

struct PackedForm;

// Lets the graphs of one model share packed weights. It keeps them as long as their source lasts.
// Hold its mutex while using it.
class WeightStore {
 public:
  // Null unless the same elements were packed by that recipe.
  std::shared_ptr<const PackedForm> find(const Tensor& source, const Digest& recipe) const;
  void add(const Tensor& source, const Digest& recipe, std::shared_ptr<const PackedForm> packed);
  void take_over(WeightStore& other);
  void forget_lost_sources();
  size_t bytes() const;

  std::mutex mutex;
  // Either may be null.
  ThreadPool* pool = nullptr;
  std::unique_ptr<WeightCache> cache;

 private:
  struct Entry {
    std::weak_ptr<std::byte> source;
    Dims strides;
    Digest recipe;
    std::shared_ptr<const PackedForm> packed;
  };

  void insert(const std::byte* address, Entry entry);

  std::unordered_map<const std::byte*, std::vector<Entry>> entries_;
};

}  // namespace rush::ops
