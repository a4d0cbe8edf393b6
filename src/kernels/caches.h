#pragma once

#include <cstdint>

namespace rush::kernels {

// The floats that fit the second-level cache which one core has to itself, or else its share of
// one. Work is cut into blocks by this. It decides no sum's order, and so no result.
int64_t cache_floats();

}  // namespace rush::kernels
