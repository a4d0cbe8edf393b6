#include "formats/torch/exported/enums.h"

#include <span>

#include "base/error.h"

namespace rush::torch::exported {
namespace {

struct Renumbering {
  int64_t exported;
  int64_t scripted;
};

constexpr Renumbering kScalarTypes[] = {
    {1, 0},   {2, 1},   {3, 2},   {4, 3},   {5, 4},    // uint8, then int8 to int64
    {6, 5},   {7, 6},   {8, 7},                        // float16 to float64
    {9, 8},   {10, 9},  {11, 10},                      // their complex forms
    {12, 11}, {13, 15},                                // bool and bfloat16
    {28, 27}, {34, 28}, {35, 29},                      // uint16 to uint64
    {29, 24}, {30, 23}, {31, 26}, {32, 25}, {33, 44},  // the float8 types
};
// Contiguous, channels-last in two and in three dimensions, and preserve.
constexpr Renumbering kMemoryFormats[] = {{1, 0}, {2, 2}, {3, 3}, {4, 1}};
// Strided alone.
constexpr Renumbering kLayouts[] = {{7, 0}};

int64_t renumber(const Json& number, std::span<const Renumbering> table, std::string_view other) {
  for (const auto& [exported, scripted] : table) {
    if (exported == number.integer()) return scripted;
  }
  fail(ErrorKind::kUnsupported, "{} (number {})", other, number.integer());
}

}  // namespace

int64_t read_scalar_type(const Json& number) {
  return renumber(number, kScalarTypes, "an unknown dtype");
}

int64_t read_layout(const Json& number) {
  return renumber(number, kLayouts, "a sparse or opaque layout");
}

int64_t read_memory_format(const Json& number) {
  return renumber(number, kMemoryFormats, "an unknown memory format");
}

}  // namespace rush::torch::exported
