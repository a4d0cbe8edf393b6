#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "formats/torch/record/tensor_object.h"

namespace rush::script {

// Copies values, so that what was shared among them is shared among the copies. Ints become plain
// numbers, and a new storage has its original's weights or else no elements.
class DeepCopy {
 public:
  using StorageRef = std::shared_ptr<torch::Storage>;

  // What is among `kept` stands for itself.
  explicit DeepCopy(const std::unordered_set<const void*>& kept) : kept_(kept) {}

  torch::IValue operator()(const torch::IValue& value) { return copy(value, 0); }
  StorageRef operator()(const StorageRef& storage);

  // The lists, dicts, objects and tensors that were made.
  const std::vector<torch::IValue>& made() const { return made_; }
  // The tensors of which copies were made.
  const std::vector<torch::TensorRef>& tensors() const { return tensors_; }
  // Each original with its copy, in the order in which they were met.
  const std::vector<std::pair<StorageRef, StorageRef>>& storages() const { return storages_; }

 private:
  torch::IValue copy(const torch::IValue& value, int depth);
  torch::IValue copy_anew(const torch::IValue& value, int depth);

  const std::unordered_set<const void*>& kept_;
  std::unordered_map<const void*, torch::IValue> copies_;
  std::unordered_map<const void*, size_t> storage_places_;
  std::vector<torch::IValue> made_;
  std::vector<torch::TensorRef> tensors_;
  std::vector<std::pair<StorageRef, StorageRef>> storages_;
};

// What a tensor, tuple, list, dict or object is known by; null for anything else.
const void* identity_of(const torch::IValue& value);

}  // namespace rush::script
