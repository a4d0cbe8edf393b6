#include "runtime/growing_cache.h"

#include <algorithm>
#include <utility>

namespace rush {
namespace {

constexpr int64_t kLeastSpareRows = 16;

}  // namespace

void GrowingCache::begin(const ValuePtr& past) {
  if (past == latest_) return;
  latest_ = nullptr;
  if (room_.memory.use_count() > 1) room_.memory = nullptr;
  const Tensor& tensor = *past->as<Tensor>();
  room_.dtype = tensor.dtype;
  // The plan will explain an axis that the input lacks.
  if (axis_ >= -std::ssize(tensor.shape) && axis_ < std::ssize(tensor.shape))
    make_room(tensor.shape);
}

bool GrowingCache::make_room(const Dims& shape) {
  const size_t axis = resolve_axis(axis_, shape.size());
  Dims wanted = shape;
  if (room_.rank() == shape.size()) wanted[axis] = std::max(shape[axis], room_.shape[axis]);
  if (wanted == room_.shape) return true;
  wanted[axis] = shape[axis] + std::max(shape[axis] / 2, kLeastSpareRows);
  check_shape(wanted);
  room_.strides = dense_strides(wanted);
  room_.shape = std::move(wanted);
  room_.memory = nullptr;
  return false;
}

ValuePtr GrowingCache::provide(const Dims& shape) {
  if (!room_.memory) room_ = Tensor::empty(room_.dtype, room_.shape);
  latest_ = make_value(Tensor{{room_.dtype, shape}, room_.strides, room_.memory});
  return latest_;
}

}  // namespace rush
