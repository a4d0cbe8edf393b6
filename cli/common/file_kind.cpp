#include "common/file_kind.h"

#include <fmt/core.h>

#include <array>

#include "common/text.h"

namespace rushlight::cli {
namespace {

using namespace std::string_view_literals;

struct Mark {
  size_t offset;
  std::string_view bytes;
  std::string_view name;
};
constexpr auto kOtherPictures = std::to_array<Mark>({
    {8, "WEBP", "a WebP"},
    {4, "ftypavif", "an AVIF"},
    {4, "ftyphei", "a HEIC"},
    {4, "ftypmif1", "a HEIC"},
    {0, "GIF8", "a GIF"},
    {0, "II*\0"sv, "a TIFF"},
    {0, "MM\0*"sv, "a TIFF"},
    {0, "\xff\x0a", "a JPEG XL"},
    {0, "BM", "a BMP"},
});

}  // namespace

FileKind file_kind(std::string_view head) {
  if (head.starts_with("\xff\xd8\xff")) return FileKind::kJpeg;
  if (head.starts_with("\x89PNG")) return FileKind::kPng;
  if (head.starts_with("\x93NUMPY") || head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) {
    return FileKind::kArrays;
  }
  return FileKind::kOther;
}

std::optional<std::string> explain_bad_download(std::string_view head) {
  if (head.empty()) return "the file is empty. Copy or download it again.";
  const std::string text = lowercase(head.substr(0, kHeadSize));
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (has("version https://git-lfs")) {
    return "this is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`.";
  }
  if (has("<!doctype html") || has("<html")) {
    return "this is a saved web page, not the file itself. Download it again by its raw link.";
  }
  return std::nullopt;
}

std::string explain_unusable_input(std::string_view head) {
  if (const auto explanation = explain_bad_download(head)) return *explanation;
  for (const Mark& mark : kOtherPictures) {
    if (head.size() > mark.offset && head.substr(mark.offset).starts_with(mark.bytes)) {
      return fmt::format("this is {} picture, which is not supported. Convert it to JPEG or PNG.",
                         mark.name);
    }
  }
  return fmt::format("this is not a JPEG, PNG, .npy or .npz file: it begins {}. Give one of those.",
                     quote(head.substr(0, 16)));
}

}  // namespace rushlight::cli
