#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace rushlight::cli {

// The file that --labels names. It is read once, however many runs ask.
class LabelFile {
 public:
  // Fails unless it holds some names.
  explicit LabelFile(std::string path);

  // One for each class; fails if it has too many or too few.
  const std::vector<std::string>& names_for(size_t class_count);

 private:
  std::string path_;
  std::string content_;
  std::map<size_t, std::vector<std::string>> names_;
};

}  // namespace rushlight::cli
