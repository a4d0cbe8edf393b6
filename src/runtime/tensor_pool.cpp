#include "runtime/tensor_pool.h"

#include <algorithm>
#include <utility>

namespace rush {
namespace {

// Where shapes keep changing, what lies idle is of no more use.
constexpr size_t kMostIdleBytes = size_t{32} << 20U;
constexpr size_t kMostShelves = 1024;

// An output that is wanted for its shape alone repeats one element.
Dims stored_shape(const Tensor& planned) {
  const bool repeats = std::ranges::count(planned.strides, 0) == std::ssize(planned.strides);
  return repeats ? Dims{} : planned.shape;
}

size_t stored_bytes(const Tensor& planned) {
  return TensorType{planned.dtype, stored_shape(planned)}.bytes();
}

}  // namespace

bool is_sole_owner(const ValuePtr& tensor) {
  const std::shared_ptr<std::byte>& memory = tensor->as<Tensor>()->memory;
  if (tensor.use_count() > 1 || memory.use_count() > 1) return false;
  // Orders what follows after the last reads of whichever thread let go.
  static_cast<void>(ValuePtr(tensor));
  static_cast<void>(std::shared_ptr<std::byte>(memory));
  return true;
}

ValuePtr allocate_like(const Tensor& planned) {
  const auto make = planned.dtype == DType::kString ? Tensor::zeros : Tensor::empty;
  return make_value(
      Tensor{planned.type(), planned.strides, make(planned.dtype, stored_shape(planned)).memory});
}

size_t TensorPool::Hash::operator()(const Tensor& tensor) const {
  constexpr size_t kPrime = 1'000'003;
  size_t hash = 0;
  for (const int64_t size : tensor.shape) hash = hash * kPrime + static_cast<size_t>(size);
  return hash;
}

ValuePtr TensorPool::take(const Tensor& planned) {
  const auto found = shelves_.find(planned);
  if (found != shelves_.end() && !found->second.idle.empty()) {
    Shelf& shelf = found->second;
    ValuePtr value = std::move(shelf.idle.back());
    shelf.idle.pop_back();
    ++shelf.lent;
    idle_bytes_ -= stored_bytes(planned);
    return value;
  }
  if (idle_bytes_ > kMostIdleBytes || shelves_.size() > kMostShelves) {
    shelves_.clear();
    idle_bytes_ = 0;
  }
  ++shelves_[planned].lent;
  return allocate_like(planned);
}

void TensorPool::give_back(ValuePtr value) {
  const Tensor* tensor = value ? value->as<Tensor>() : nullptr;
  if (tensor == nullptr || !is_sole_owner(value)) return;
  const auto found = shelves_.find(*tensor);
  if (found == shelves_.end() || found->second.lent == 0) return;
  --found->second.lent;
  idle_bytes_ += stored_bytes(*tensor);
  found->second.idle.push_back(std::move(value));
}

}  // namespace rush
