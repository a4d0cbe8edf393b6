#include "base/signatures.h"

#include <string>

#include "base/error.h"
#include "base/raw_bytes.h"

namespace rush {

void refuse_failed_download(std::string_view file) {
  if (file.empty()) fail(ErrorKind::kDamaged, "the file is empty. Copy or download it again.");
  const std::string head = ascii_lower_case(file.substr(0, 256));
  if (head.find("version https://git-lfs") != std::string::npos) {
    fail(ErrorKind::kDamaged,
         "this is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`.");
  }
  if (head.find("<!doctype html") != std::string::npos || head.find("<html") != std::string::npos) {
    fail(ErrorKind::kDamaged,
         "this is a saved web page, not the file itself. Download it again by its raw link.");
  }
}

void fail_for_other_file(std::string_view file, std::span<const Signature> others,
                         std::string_view noun, std::string_view supported) {
  refuse_failed_download(file);
  for (const auto& [offset, bytes, name] : others) {
    if (file.size() > offset && file.substr(offset).starts_with(bytes)) {
      fail(ErrorKind::kUnsupported, "this is {} {}, which is not supported. Convert it to {}.",
           name, noun, supported);
    }
  }
  fail(ErrorKind::kDamaged, "this is not a {} file: it begins {}. Give one of those.", supported,
       quote(file.substr(0, 16)));
}

}  // namespace rush
