#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>

namespace rush {

using DimSpan = std::span<const int64_t>;

// A vector of integers that holds a usual tensor's shape without the heap. Planning is mostly the
// making and copying of these. Moving one invalidates pointers into it.
class Dims {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard library looks for these.
  using value_type = int64_t;
  using iterator = int64_t*;
  using const_iterator = const int64_t*;
  // NOLINTEND(readability-identifier-naming)

  Dims() = default;
  explicit Dims(size_t count, int64_t value = 0) { resize(count, value); }
  Dims(std::initializer_list<int64_t> values) : Dims(values.begin(), values.end()) {}
  template <std::forward_iterator Iterator>
  Dims(Iterator first, Iterator last) {
    insert(end(), first, last);
  }
  Dims(const Dims& other) { *this = other; }
  Dims(Dims&& other) noexcept { take(other); }
  Dims& operator=(const Dims& other);
  Dims& operator=(Dims&& other) noexcept;
  ~Dims() { release(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* data() { return data_; }
  const int64_t* data() const { return data_; }
  iterator begin() { return data_; }
  iterator end() { return data_ + size_; }
  const_iterator begin() const { return data_; }
  const_iterator end() const { return data_ + size_; }
  int64_t& operator[](size_t index) { return data_[checked(index)]; }
  const int64_t& operator[](size_t index) const { return data_[checked(index)]; }
  int64_t& front() { return (*this)[0]; }
  const int64_t& front() const { return (*this)[0]; }
  int64_t& back() { return (*this)[size_ - 1]; }
  const int64_t& back() const { return (*this)[size_ - 1]; }

  void reserve(size_t count);
  void resize(size_t count, int64_t value = 0);
  void clear() { size_ = 0; }
  void push_back(int64_t value);
  void pop_back() { size_ = checked(size_ - 1); }
  iterator insert(const_iterator place, int64_t value) { return insert(place, 1, value); }
  iterator insert(const_iterator place, size_t count, int64_t value);
  iterator insert(const_iterator place, std::initializer_list<int64_t> values) {
    return insert(place, values.begin(), values.end());
  }
  // The range must not lie in this vector.
  template <std::forward_iterator Iterator>
  iterator insert(const_iterator place, Iterator first, Iterator last) {
    int64_t* gap = open_gap(place, std::distance(first, last));
    for (int64_t* next = gap; first != last; ++first) *next++ = static_cast<int64_t>(*first);
    return gap;
  }
  iterator erase(const_iterator place) { return erase(place, place + 1); }
  iterator erase(const_iterator first, const_iterator last);

  bool operator==(const Dims& other) const;

 private:
  static constexpr size_t kInline = 6;

  size_t checked(size_t index) const {
#ifdef _GLIBCXX_ASSERTIONS
    if (index >= size_) __builtin_trap();
#endif
    return index;
  }
  bool on_heap() const { return data_ != local_; }
  // On the heap, the unused local storage holds the capacity.
  size_t capacity() const { return on_heap() ? static_cast<size_t>(local_[0]) : kInline; }
  void release() {
    if (on_heap()) delete[] data_;
  }
  void take(Dims& other) noexcept;
  iterator open_gap(const_iterator place, size_t count);

  int64_t* data_ = local_;
  size_t size_ = 0;
  int64_t local_[kInline] = {};
};

}  // namespace rush
