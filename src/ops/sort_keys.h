#pragma once

// Numbers of any type as unsigned keys in the same order, so that what sorts is written once.
// NaN comes after every number, as in PyTorch, and the two zeros are equal.

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace rush::ops {

// Reads `count` elements that are `stride` apart.
using ReadKeys = void (*)(const std::byte* elements, int64_t stride, int64_t count, uint64_t* keys);

ReadKeys key_reader(DType dtype);

// Orders by key, and then by place.
struct Keyed {
  uint64_t key;
  int64_t index;

  bool operator<(const Keyed& other) const {
    return key != other.key ? key < other.key : index < other.index;
  }
};

}  // namespace rush::ops
