#pragma once

#include <cstddef>
#include <cstdint>

// Input past one of these is refused with ErrorKind::kLimit. docs/errors.md lists them.
namespace rush::limits {

inline constexpr int kThreads = 64;
inline constexpr size_t kRank = 64;
// Far enough below 2^63 that byte offsets, and sums of a few of them, cannot overflow. With 32-bit
// addresses, what keeps one tensor's offsets below 2^31.
inline constexpr int64_t kElements = sizeof(void*) >= 8 ? int64_t{1} << 36 : (int64_t{1} << 28) - 1;
// A window's size, stride, dilation or padding along one axis.
inline constexpr int64_t kWindow = int64_t{1} << 24;
inline constexpr int kSubgraphDepth = 32;
// Calls within calls of a model's own functions, and its nodes once those are inlined.
inline constexpr int kFunctionDepth = 64;
inline constexpr size_t kInlinedNodes = 1'000'000;

}  // namespace rush::limits
