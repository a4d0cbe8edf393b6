#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rush::text {

// The names of a classifier's classes, from a list of lines or from JSON. With a count there is a
// name for each class: gaps, comments and a leading "background" are left out where that makes it
// right, and otherwise this throws. Without, a gap is an empty name.
std::vector<std::string> read_labels(std::string_view file, std::optional<size_t> class_count);

}  // namespace rush::text
