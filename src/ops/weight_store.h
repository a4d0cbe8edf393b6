#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/tensor.h"

namespace rush::ops {

struct PackedForm;

// Lets the graphs of one model share packed weights. It keeps them as long as their source lasts.
// Hold its mutex while using it.
class WeightStore {
 public:
  // Null unless the same elements were packed as `wanted` is to be.
  std::shared_ptr<const PackedForm> find(const Tensor& source, const PackedForm& wanted) const;
  void add(const Tensor& source, std::shared_ptr<const PackedForm> packed);
  void forget_lost_sources();
  size_t bytes() const;

  std::mutex mutex;

 private:
  struct Entry {
    std::weak_ptr<std::byte> source;
    Dims strides;
    std::shared_ptr<const PackedForm> packed;
  };

  std::unordered_map<const std::byte*, std::vector<Entry>> entries_;
};

}  // namespace rush::ops
