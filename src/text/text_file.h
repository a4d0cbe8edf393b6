#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rush::text {

// A text file's content as UTF-8, without a byte-order mark. It may be in UTF-8, UTF-16 or UTF-32,
// marked or not. Other bytes are taken for Windows-1252 if `may_be_legacy`, and else refused.
std::string text_of_file(std::string_view bytes, bool may_be_legacy);

// Whichever system's line ends it has, and without the empty lines at its end.
std::vector<std::string_view> lines_of(std::string_view text);

// Without ASCII's white space at either end.
std::string_view trimmed(std::string_view text);
// Nothing unless that is all of it.
std::optional<int64_t> whole_number_in(std::string_view text);
std::string replaced(std::string_view text, std::string_view old, std::string_view replacement);

}  // namespace rush::text
