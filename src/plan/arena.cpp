#include "plan/arena.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/memory.h"

namespace rush {
namespace {

// For each block, the others that are alive at some time with it. The sweep takes time in
// proportion to what it finds, which is a few for each block in a real network.
std::vector<std::vector<size_t>> find_contemporaries(std::span<const Lifetime> blocks,
                                                     std::vector<size_t> order) {
  std::ranges::stable_sort(order, {}, [&](size_t i) { return blocks[i].first; });
  std::vector<std::vector<size_t>> contemporaries(blocks.size());
  std::vector<size_t> alive;
  for (const size_t block : order) {
    std::erase_if(alive, [&](size_t other) { return blocks[other].last < blocks[block].first; });
    contemporaries[block] = alive;
    for (const size_t other : alive) contemporaries[other].push_back(block);
    alive.push_back(block);
  }
  return contemporaries;
}

}  // namespace

ArenaLayout lay_out_arena(std::span<const Lifetime> blocks) {
  std::vector<size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  const std::vector<std::vector<size_t>> contemporaries = find_contemporaries(blocks, order);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t i) { return blocks[i].bytes; });

  ArenaLayout layout{.offsets = std::vector<size_t>(blocks.size(), 0)};
  std::vector<size_t> ends(blocks.size(), 0);  // 0 until placed
  std::vector<std::pair<size_t, size_t>> taken;
  for (const size_t block : order) {
    const size_t bytes = (blocks[block].bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
    taken.clear();
    for (const size_t other : contemporaries[block]) {
      if (ends[other] > 0) taken.emplace_back(layout.offsets[other], ends[other]);
    }
    std::ranges::sort(taken);
    size_t offset = 0;
    for (const auto& [begin, end] : taken) {
      if (offset + bytes <= begin) break;
      offset = std::max(offset, end);
    }
    layout.offsets[block] = offset;
    ends[block] = offset + bytes;
    layout.bytes = std::max(layout.bytes, ends[block]);
  }
  return layout;
}

}  // namespace rush
