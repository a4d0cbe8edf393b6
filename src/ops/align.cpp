#include "ops/align.h"

#include <algorithm>

namespace rush::ops {

std::vector<Dims> Align::infer(const Inputs& inputs) const {
  const Dims& own = inputs.shape(0);
  const Dims& other = inputs.shape(1);
  Dims shape(other.size(), 1);
  if (element_count(own) == 1) return {shape};
  const bool moves = own.size() < other.size() && (scope == Scope::kAnyRank || own.size() == 1);
  const int64_t room = std::ssize(other) - std::ssize(own);
  const int64_t first = moves ? static_cast<int64_t>(resolve_axis(axis, other.size())) : room;
  const auto fits = [](int64_t size, int64_t whole) { return size == whole || size == 1; };
  if (first < 0 || first > room ||
      !std::equal(own.begin(), own.end(), other.begin() + first, fits)) {
    fail(ErrorKind::kBadInput, "shape {} cannot be broadcast to {} from axis {} on.",
         to_string(own), to_string(other), std::max<int64_t>(first, 0));
  }
  std::ranges::copy(own, shape.begin() + first);
  return {shape};
}

}  // namespace rush::ops
