#include "common/unicode.h"

#include <array>

namespace rushlight::cli {
namespace {

bool is_character(char32_t code) { return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff); }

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

}  // namespace rushlight::cli
