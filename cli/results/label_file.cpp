#include "results/label_file.h"

#include <utility>

#include "common/files.h"
#include "rushlight/text.hpp"

namespace rushlight::cli {
namespace {

constexpr size_t kLargestLabelFile = 64'000'000;
constexpr size_t kAnyClassCount = 0;

}  // namespace

LabelFile::LabelFile(std::string path)
    : path_(std::move(path)), content_(InputFile(path_).read_all(kLargestLabelFile)) {
  names_for(kAnyClassCount);
}

const std::vector<std::string>& LabelFile::names_for(size_t class_count) {
  if (!names_.contains(class_count)) {
    names_.emplace(class_count, about_file(path_, [&] {
                     return text::decode_labels(std::as_bytes(std::span(content_)), class_count);
                   }));
  }
  return names_.at(class_count);
}

}  // namespace rushlight::cli
