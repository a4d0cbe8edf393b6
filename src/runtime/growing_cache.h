#pragma once

#include "base/value.h"

namespace rush {

// Memory for an output that is an input with more appended, and is fed back into that input. It has
// spare room along the axis, so a run writes only what is new. Elements that a caller can still see
// are never written again.
class GrowingCache {
 public:
  explicit GrowingCache(int64_t axis) : axis_(axis) {}

  int64_t axis() const { return axis_; }
  // Before a run whose input is `past`.
  void begin(const ValuePtr& past);
  // Those that the output should have.
  const Dims& strides() const { return room_.strides; }
  // False if the room had to grow, which changes the strides.
  bool make_room(const Dims& shape);
  // The output, whose shape has room.
  ValuePtr provide(const Dims& shape);

 private:
  int64_t axis_;
  Tensor room_;  // has no memory until it is needed
  ValuePtr latest_;
};

}  // namespace rush
