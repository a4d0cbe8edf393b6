#pragma once

// Paths are UTF-8 everywhere but in std::filesystem, which on Windows would read a std::string in
// the user's code page.

#include <filesystem>
#include <string>
#include <string_view>

namespace rush {

inline std::filesystem::path path_of(std::string_view utf8) {
  return std::u8string(utf8.begin(), utf8.end());
}

// With forward slashes.
inline std::string utf8_of(const std::filesystem::path& path) {
  const std::u8string text = path.generic_u8string();
  return {text.begin(), text.end()};
}

}  // namespace rush
