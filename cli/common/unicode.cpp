#include "common/unicode.h"

#include <algorithm>
#include <array>
#include <optional>

namespace rushlight::cli {
namespace {

using namespace std::string_view_literals;

constexpr char32_t kReplacement = 0xfffd;

struct WideEncoding {
  std::string_view mark;
  size_t unit_size;
  bool big_endian;
};
constexpr WideEncoding kUtf16Little = {"\xff\xfe", 2, false};
constexpr WideEncoding kUtf16Big = {"\xfe\xff", 2, true};
// UTF-32's little-endian mark begins with UTF-16's, so it comes first.
constexpr std::array kWideEncodings = {WideEncoding{"\xff\xfe\0\0"sv, 4, false},
                                       WideEncoding{"\0\0\xfe\xff"sv, 4, true}, kUtf16Little,
                                       kUtf16Big};

bool is_character(char32_t code) { return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff); }

std::u32string decode_wide(std::string_view bytes, const WideEncoding& encoding) {
  std::u32string text;
  for (; bytes.size() >= encoding.unit_size; bytes.remove_prefix(encoding.unit_size)) {
    char32_t unit = 0;
    for (size_t i = 0; i < encoding.unit_size; ++i) {
      const size_t next = encoding.big_endian ? i : encoding.unit_size - 1 - i;
      unit = unit << 8U | static_cast<unsigned char>(bytes[next]);
    }
    const bool ends_pair = !text.empty() && text.back() >> 10U == 0x36 && unit >> 10U == 0x37;
    if (ends_pair) {
      text.back() = 0x10000 + ((text.back() & 0x3ffU) << 10U | (unit & 0x3ffU));
    } else {
      text += unit;
    }
  }
  return text;
}

std::optional<std::u32string> decode_utf8(std::string_view bytes) {
  std::u32string text;
  while (!bytes.empty()) {
    const Character next = first_character(bytes);
    if (next.size == 0) return std::nullopt;
    text += next.code;
    bytes.remove_prefix(next.size);
  }
  return text;
}

std::u32string decode_windows_1252(std::string_view bytes) {
  // Only the 32 characters from 0x80 differ from Unicode's.
  constexpr std::u32string_view kFrom80 =
      U"\u20ac\ufffd\u201a\u0192\u201e\u2026\u2020\u2021\u02c6\u2030\u0160\u2039\u0152\ufffd\u017d"
      U"\ufffd\ufffd\u2018\u2019\u201c\u201d\u2022\u2013\u2014\u02dc\u2122\u0161\u203a\u0153\ufffd"
      U"\u017e\u0178";
  std::u32string text;
  for (const char byte : bytes) {
    const char32_t code = static_cast<unsigned char>(byte);
    text += code >= 0x80 && code < 0xa0 ? kFrom80[code - 0x80] : code;
  }
  return text;
}

}  // namespace

Character first_character(std::string_view text) {
  if (text.empty()) return {};
  const char32_t lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xc0 || lead >= 0xf8) return {};
  const size_t size = size_t{2} + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
  if (text.size() < size) return {};
  char32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    const char32_t bits = static_cast<unsigned char>(byte);
    if (bits >> 6U != 2) return {};
    code = code << 6U | (bits & 0x3fU);
  }
  constexpr std::array<char32_t, 3> kLowest = {0x80, 0x800, 0x10000};
  return code >= kLowest.at(size - 2) && is_character(code) ? Character{code, size} : Character{};
}

std::u32string decode_text(std::string_view bytes) {
  for (const WideEncoding& encoding : kWideEncodings) {
    if (bytes.starts_with(encoding.mark)) {
      return decode_wide(bytes.substr(encoding.mark.size()), encoding);
    }
  }
  // Unmarked UTF-16 has many zero bytes, and shows its order in those of its line breaks.
  const size_t line_end = bytes.find_first_of("\r\n");
  const bool wide =
      bytes.size() % 2 == 0 && std::ranges::count(bytes, '\0') > std::ssize(bytes) / 4;
  if (wide && line_end != std::string_view::npos && bytes[line_end ^ 1U] == '\0') {
    return decode_wide(bytes, line_end % 2 == 0 ? kUtf16Little : kUtf16Big);
  }
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  const std::optional<std::u32string> text = decode_utf8(bytes);
  return text ? *text : decode_windows_1252(bytes);
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes;
  for (const char32_t given : text) {
    const char32_t code = is_character(given) ? given : kReplacement;
    if (code < 0x80) {
      bytes += static_cast<char>(code);
      continue;
    }
    unsigned tail = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
    bytes += static_cast<char>(0xff80U >> tail | code >> (6 * tail));
    while (tail-- > 0) bytes += static_cast<char>(0x80U | (code >> (6 * tail) & 0x3fU));
  }
  return bytes;
}

}  // namespace rushlight::cli
