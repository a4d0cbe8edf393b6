#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rush::text {

inline constexpr char32_t kReplacement = 0xfffd;

// The length of the UTF-8 that `bytes` begin with, whose characters are appended to `codes`.
size_t decode_valid_part(std::string_view bytes, std::u32string& codes);
// Throws unless all is UTF-8. `what` names it: "the text".
std::u32string decode_utf8(std::string_view bytes, std::string_view what = "the text");
// What is no character becomes U+FFFD.
void append_utf8(std::string& bytes, char32_t code);
std::string encode_utf8(std::u32string_view codes);
inline size_t utf8_size(char32_t code) {
  return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

// With U+FFFD for each broken character.
std::string mended_utf8(std::string_view bytes);
// The bytes at the end that begin a character, and wait for its rest.
size_t unfinished_tail(std::string_view bytes);

// Unicode's properties and general categories.
bool is_space(char32_t code);
// As Python's str.split() and str.strip() have it.
inline bool is_python_space(char32_t code) {
  return is_space(code) || (code >= 0x1c && code <= 0x1f);
}
bool is_letter(char32_t code);
bool is_number(char32_t code);
// As \w is in regular expressions.
bool is_word_character(char32_t code);

// Byte-level vocabularies spell each byte as a visible character.
char32_t character_of_byte(unsigned char byte);
std::optional<char> byte_of_character(char32_t code);

}  // namespace rush::text
