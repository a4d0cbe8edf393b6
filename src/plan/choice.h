#pragma once

#include <cstdint>

namespace rush {

// What measuring has found best for one node at one set of shapes, in the place of the cost model's
// choice. Any is right for any node: a part that does not apply is passed over.
struct Choice {
  enum class Algorithm : uint8_t { kAutomatic, kDirect, kWinograd, kWinogradCompact };
  static constexpr int kSmallestTile = 25;
  static constexpr int kLargestTile = 400;

  Algorithm algorithm = Algorithm::kAutomatic;
  // The block that is worked on at a time, in percent of what the cache's size suggests.
  int tile = 100;
  int threads = 0;  // the most; 0 is all

  bool operator==(const Choice&) const = default;
};

}  // namespace rush
