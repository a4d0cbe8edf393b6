#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rushlight::cli {

// The names of a classifier's classes.
struct Labels {
  std::string path;
  // Empty where the file has a blank line, or skips a number.
  std::vector<std::string> names;
};

Labels read_labels(const std::string& path);
// `path` is for messages.
Labels parse_labels(std::string_view content, const std::string& path);

// Whether names_for would succeed.
bool labels_fit(const Labels& labels, size_t class_count);
// A name for each class. Gaps, comments and a leading "background" are left out where that makes
// the count right; otherwise this fails and explains.
std::vector<std::string> names_for(const Labels& labels, size_t class_count,
                                   std::string_view output_name);

}  // namespace rushlight::cli
