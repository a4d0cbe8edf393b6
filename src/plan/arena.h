#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace rush {

// Memory that is needed from time `first` to time `last`, both included.
struct Lifetime {
  size_t bytes = 0;
  size_t first = 0;
  size_t last = 0;
};

struct ArenaLayout {
  std::vector<size_t> offsets;  // multiples of a cache line
  size_t bytes = 0;
};

// Places the largest first, each at the lowest offset that is free for its whole life. Where very
// many are alive at once, it places them in the order of time instead, which is quick.
ArenaLayout lay_out_arena(std::span<const Lifetime> blocks);

}  // namespace rush
