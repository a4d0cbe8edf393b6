#include "base/dims.h"

#include <cstring>

namespace rush {

Dims& Dims::operator=(const Dims& other) {
  if (this == &other) return *this;
  if (!on_heap() && !other.on_heap()) {
    std::memcpy(local_, other.local_, sizeof local_);
  } else {
    reserve(other.size_);
    std::copy_n(other.data_, other.size_, data_);
  }
  size_ = other.size_;
  return *this;
}

Dims& Dims::operator=(Dims&& other) noexcept {
  if (this == &other) return *this;
  release();
  take(other);
  return *this;
}

void Dims::take(Dims& other) noexcept {
  std::memcpy(local_, other.local_, sizeof local_);
  data_ = other.on_heap() ? other.data_ : local_;
  size_ = other.size_;
  other.data_ = other.local_;
  other.size_ = 0;
}

void Dims::reserve(size_t count) {
  if (count <= capacity()) return;
  count = std::max(count, 2 * size_);
  auto* larger = new int64_t[count];
  std::copy_n(data_, size_, larger);
  release();
  data_ = larger;
  local_[0] = static_cast<int64_t>(count);
}

void Dims::resize(size_t count, int64_t value) {
  reserve(count);
  for (size_t i = size_; i < count; ++i) data_[i] = value;
  size_ = count;
}

void Dims::push_back(int64_t value) {
  reserve(size_ + 1);
  data_[size_++] = value;
}

Dims::iterator Dims::open_gap(const_iterator place, size_t count) {
  const ptrdiff_t index = place - data_;
  reserve(size_ + count);
  std::copy_backward(data_ + index, end(), end() + count);
  size_ += count;
  return data_ + index;
}

Dims::iterator Dims::insert(const_iterator place, size_t count, int64_t value) {
  int64_t* gap = open_gap(place, count);
  std::fill_n(gap, count, value);
  return gap;
}

Dims::iterator Dims::erase(const_iterator first, const_iterator last) {
  int64_t* place = data_ + (first - data_);
  std::memmove(place, last, (end() - last) * sizeof(int64_t));
  size_ -= last - first;
  return place;
}

bool Dims::operator==(const Dims& other) const {
  if (size_ != other.size_) return false;
  for (size_t i = 0; i < size_; ++i) {
    if (data_[i] != other.data_[i]) return false;
  }
  return true;
}

}  // namespace rush
