#include "ops/unicode.h"

#include <utf8proc.h>

namespace rush::ops {
namespace {

struct Character {
  int32_t code;  // negative for a byte that is not UTF-8
  size_t size;
};

Character first_of(std::string_view text) {
  int32_t code = -1;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  return size > 0 ? Character{code, static_cast<size_t>(size)} : Character{-1, 1};
}

void append(std::string& text, int32_t code) {
  uint8_t bytes[4];
  text.append(bytes, bytes + utf8proc_encode_char(code, bytes));
}

// As Python has it.
bool is_space(int32_t code) {
  const utf8proc_property_t* property = utf8proc_get_property(code);
  return property->category == UTF8PROC_CATEGORY_ZS ||
         property->bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         property->bidi_class == UTF8PROC_BIDI_CLASS_B ||
         property->bidi_class == UTF8PROC_BIDI_CLASS_S;
}

size_t leading_run(std::string_view text, bool of_space) {
  size_t size = 0;
  while (size < text.size()) {
    const Character next = first_of(text.substr(size));
    if (is_space(next.code) != of_space) break;
    size += next.size;
  }
  return size;
}

int32_t to_lower(int32_t code, bool turkic) {
  return turkic && code == 'I' ? U'ı' : utf8proc_tolower(code);
}

int32_t to_upper(int32_t code, bool turkic) {
  // utf8proc gives ß a capital, which Unicode's mapping does not.
  if (code == U'ß') return code;
  return turkic && code == 'i' ? U'İ' : utf8proc_toupper(code);
}

}  // namespace

std::string in_case(std::string_view text, LetterCase letter_case, bool turkic) {
  if (letter_case == LetterCase::kUnchanged) return std::string(text);
  const auto change = letter_case == LetterCase::kLower ? to_lower : to_upper;
  std::string changed;
  while (!text.empty()) {
    const Character next = first_of(text);
    if (next.code < 0) {
      changed += text[0];
    } else {
      append(changed, change(next.code, turkic));
    }
    text.remove_prefix(next.size);
  }
  return changed;
}

size_t leading_space(std::string_view text) { return leading_run(text, /*of_space=*/true); }
size_t leading_word(std::string_view text) { return leading_run(text, /*of_space=*/false); }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(leading_space(text));
  size_t end = 0;
  for (size_t next = 0; next < text.size(); next = end + leading_space(text.substr(end)))
    end = next + leading_word(text.substr(next));
  return text.substr(0, end);
}

std::optional<std::u32string> to_utf32(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    const Character next = first_of(text);
    if (next.code < 0) return std::nullopt;
    codes += static_cast<char32_t>(next.code);
    text.remove_prefix(next.size);
  }
  return codes;
}

std::optional<std::string> to_utf8(std::u32string_view codes) {
  std::string text;
  for (const char32_t code : codes) {
    if (!utf8proc_codepoint_valid(static_cast<int32_t>(code))) return std::nullopt;
    append(text, static_cast<int32_t>(code));
  }
  return text;
}

}  // namespace rush::ops
