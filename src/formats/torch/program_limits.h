#pragma once

#include <cstddef>
#include <cstdint>

// A TorchScript program past one of these is stopped with ErrorKind::kLimit.
namespace rush::limits {

inline constexpr size_t kSourceBytes = size_t{1} << 30;
// Blocks and expressions within each other. Each `elif` is printed a level deeper.
inline constexpr int kSourceDepth = 300;
// A function's variables, each counted for every branch that it lives across.
inline constexpr int64_t kLivenessSteps = int64_t{1} << 26;
inline constexpr size_t kCallDepth = 200;
// Of a value that is loaded, passed, kept, compared or printed.
inline constexpr int kNestingDepth = 256;
inline constexpr size_t kListItems = size_t{1} << 24;
inline constexpr size_t kStringBytes = size_t{1} << 28;
inline constexpr size_t kOutputPorts = size_t{1} << 16;

}  // namespace rush::limits

namespace rush::torch {

// These throw kLimit. The sizes are doubles so that no product overflows.
void check_list_size(double items);
void check_string_size(double bytes);
void check_nesting(int depth);

}  // namespace rush::torch
