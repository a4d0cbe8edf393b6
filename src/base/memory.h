#pragma once

#include <cstddef>
#include <memory>

namespace rush {

inline constexpr size_t kCacheLine = 64;

// Uninitialised memory, aligned to a cache line unless it is smaller than one. Large blocks come
// straight from the system, on huge pages where it has them, and go back to it when released.
std::shared_ptr<std::byte> allocate(size_t bytes);
// The same for memory that is soon released for good. Smaller blocks go back to the system too,
// where the heap would hold on to them.
std::shared_ptr<std::byte> allocate_briefly(size_t bytes);

// Gives the whole pages among these bytes back to the system, and returns their size. They can be
// written again, but what they held is lost.
size_t discard_pages(std::byte* first, size_t bytes);

// `offset + bytes`. Throws if no block could be so large, which 32 bits soon come to.
size_t end_of(size_t offset, size_t bytes);

}  // namespace rush
