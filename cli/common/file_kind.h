#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What a file is, told by its first bytes.
namespace rushlight::cli {

inline constexpr size_t kHeadSize = 256;

enum class FileKind : uint8_t { kJpeg, kPng, kArrays, kOther };
FileKind file_kind(std::string_view head);

// The cause and the remedy, for what a failed download leaves: an empty file, a Git LFS pointer or
// a web page.
std::optional<std::string> explain_bad_download(std::string_view head);
// The same for any file of FileKind::kOther that was given as an input.
std::string explain_unusable_input(std::string_view head);

}  // namespace rushlight::cli
