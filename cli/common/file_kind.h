#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// What a file is, told by its first bytes.
namespace rushlight::cli {

inline constexpr size_t kHeadSize = 256;

enum class FileKind : uint8_t { kPicture, kSound, kArrays, kOther };
FileKind file_kind(std::string_view head);

// The cause and the remedy, for a file of FileKind::kOther that was given as an input.
std::string explain_unusable_input(std::string_view head);

}  // namespace rushlight::cli
