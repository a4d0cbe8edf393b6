#pragma once

// Characters of UTF-8 text. A byte that is not UTF-8 counts as a character without properties.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rush::ops {

enum class LetterCase : uint8_t { kUnchanged, kLower, kUpper };

// Unicode's simple mapping, one character to one. Turkish and Azerbaijani pair i with İ and ı with
// I; no other language changes it.
std::string in_case(std::string_view text, LetterCase letter_case, bool turkic);

// The bytes taken by the white space, or by the word, that `text` begins with.
size_t leading_space(std::string_view text);
size_t leading_word(std::string_view text);
// Without white space at either end.
std::string_view trimmed(std::string_view text);

// Nothing for text that is not valid.
std::optional<std::u32string> to_utf32(std::string_view text);
std::optional<std::string> to_utf8(std::u32string_view codes);

}  // namespace rush::ops
