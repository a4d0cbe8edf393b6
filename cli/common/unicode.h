#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rushlight::cli {

struct Character {
  char32_t code = 0;
  size_t size = 0;  // in bytes; 0 where they are not UTF-8
};
Character first_character(std::string_view text);

// A text file's characters: UTF-8, UTF-16 or UTF-32, with a byte-order mark or without, and failing
// those Windows-1252.
std::u32string decode_text(std::string_view bytes);
std::string to_utf8(std::u32string_view text);

}  // namespace rushlight::cli
