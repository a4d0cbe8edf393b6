#pragma once

#include <cstddef>
#include <string_view>

namespace rushlight::cli {

struct Character {
  char32_t code = 0;
  size_t size = 0;  // in bytes; 0 where they are not UTF-8
};
Character first_character(std::string_view text);

}  // namespace rushlight::cli
