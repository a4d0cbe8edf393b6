#include "text/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace rush::text {
namespace {

// A character's first byte, and those after it that can belong to it.
struct Sequence {
  char32_t code;
  size_t size;
  size_t wanted;  // 0 where no character begins so
};

Sequence first_sequence(std::string_view bytes) {
  const auto byte = [&](size_t i) -> char32_t { return static_cast<unsigned char>(bytes[i]); };
  const char32_t lead = byte(0);
  if (lead < 0x80) return {lead, 1, 1};
  if (lead < 0xc2 || lead > 0xf4) return {kReplacement, 1, 0};
  const size_t wanted = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  // The second byte rules out long forms, surrogates and what is past U+10FFFF.
  char32_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  char32_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  Sequence found{lead & (0x7fU >> wanted), 1, wanted};
  for (; found.size < std::min(wanted, bytes.size()); ++found.size, lowest = 0x80, highest = 0xbf) {
    if (byte(found.size) < lowest || byte(found.size) > highest) break;
    found.code = found.code << 6U | (byte(found.size) & 0x3fU);
  }
  return found;
}

bool is_in(char32_t code, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return category >= first && category <= last;
}

// Those that are visible stand for themselves, and the others follow from U+0100 on.
constexpr auto kByteCharacters = [] {
  std::array<char32_t, 256> codes{};
  for (char32_t byte = 0, next = 0x100; byte < codes.size(); ++byte)
    codes[byte] = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad) ? byte : next++;
  return codes;
}();
constexpr auto kCharacterBytes = [] {
  std::array<int16_t, 0x200> bytes{};
  bytes.fill(-1);
  for (int16_t byte = 0; const char32_t code : kByteCharacters) bytes[code] = byte++;
  return bytes;
}();

}  // namespace

size_t decode_valid_part(std::string_view bytes, std::u32string& codes) {
  size_t at = 0;
  while (at < bytes.size()) {
    const Sequence next = first_sequence(bytes.substr(at));
    if (next.size != next.wanted) break;
    codes += next.code;
    at += next.size;
  }
  return at;
}

std::u32string decode_utf8(std::string_view bytes, std::string_view what) {
  std::u32string codes;
  codes.reserve(bytes.size());
  if (const size_t valid = decode_valid_part(bytes, codes); valid < bytes.size()) {
    fail(ErrorKind::kBadInput, "{} is not UTF-8: byte {} begins {}. Convert it to UTF-8.", what,
         valid, quote(bytes.substr(valid, 8)));
  }
  return codes;
}

void append_utf8(std::string& bytes, char32_t code) {
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) code = kReplacement;
  size_t tail = utf8_size(code) - 1;
  bytes += static_cast<char>(tail == 0 ? code : 0xff80U >> tail | code >> (6 * tail));
  while (tail-- > 0) bytes += static_cast<char>(0x80U | (code >> (6 * tail) & 0x3fU));
}

std::string encode_utf8(std::u32string_view codes) {
  std::string bytes;
  for (const char32_t code : codes) append_utf8(bytes, code);
  return bytes;
}

std::string mended_utf8(std::string_view bytes) {
  std::string mended;
  while (!bytes.empty()) {
    const Sequence next = first_sequence(bytes);
    append_utf8(mended, next.size == next.wanted ? next.code : kReplacement);
    bytes.remove_prefix(next.size);
  }
  return mended;
}

size_t unfinished_tail(std::string_view bytes) {
  for (size_t size = 1; size <= std::min<size_t>(bytes.size(), 3); ++size) {
    const Sequence last = first_sequence(bytes.substr(bytes.size() - size));
    if (last.size == size && last.wanted > size) return size;
  }
  return 0;
}

bool is_space(char32_t code) {
  if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
  return code == 0x85 || is_in(code, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_letter(char32_t code) {
  if (code < 0x80) return (code | 0x20U) >= 'a' && (code | 0x20U) <= 'z';
  return is_in(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

bool is_number(char32_t code) { return is_in(code, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO); }

bool is_word_character(char32_t code) {
  // Letters in circles and squares are symbols, but alphabetic.
  const bool is_enclosed = (code >= 0x24b6 && code <= 0x24e9) ||
                           (code >= 0x1f130 && code <= 0x1f189 && (code - 0x1f130) % 32 < 26);
  return is_in(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NL) ||
         is_in(code, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PC) || code == 0x200c ||
         code == 0x200d || is_enclosed;
}

char32_t character_of_byte(unsigned char byte) { return kByteCharacters[byte]; }

std::optional<char> byte_of_character(char32_t code) {
  if (code >= kCharacterBytes.size() || kCharacterBytes[code] < 0) return std::nullopt;
  return static_cast<char>(kCharacterBytes[code]);
}

}  // namespace rush::text
