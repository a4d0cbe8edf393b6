#pragma once

#include "ops/views.h"

namespace rush::ops {

// Gives its first input the rank of its second, so that it broadcasts along `axis` and those that
// follow, rather than along the last ones. It must then broadcast to the second's shape.
struct Align final : Reshaping {
  // What goes to `axis`; anything else broadcasts as in NumPy.
  enum class Scope : uint8_t { kVectors, kAnyRank };

  explicit Align(int64_t first_axis, Scope which = Scope::kVectors)
      : axis(first_axis), scope(which) {}
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kShapeOnly; }
  std::vector<Dims> infer(const Inputs& inputs) const override;

  int64_t axis;
  Scope scope;
};

}  // namespace rush::ops
