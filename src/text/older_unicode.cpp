#include "text/older_unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <span>

#include "text/aligned_text.h"

namespace rush::text {
namespace {

// These run on over characters that none of the questions here is about. A test holds every code
// point against the package.
// clang-format off
constexpr auto kAfterUnicode9 = std::to_array<Span>({
    {0x61d, 0x61e}, {0x7fd, 0x7fe}, {0x890, 0x8d4}, {0x8e2, 0x8e3},
    {0x9fd, 0x9ff}, {0xa76, 0xa77}, {0xafa, 0xb00}, {0xb55, 0xb56},
    {0xc04, 0xc3d}, {0xc77, 0xc78}, {0xc84, 0xc85}, {0xcf3, 0xd01},
    {0xd3b, 0xd3d}, {0xd81, 0xd82}, {0xeba, 0xebb}, {0xece, 0xecf},
    {0x1715, 0x1716}, {0x180f, 0x1810}, {0x1abf, 0x1acf}, {0x1b7d, 0x1b7f},
    {0x1cf7, 0x1cf8}, {0x1df6, 0x1dfb}, {0x2e43, 0x2e5e}, {0x32ff, 0x3300},
    {0xa7f2, 0xa7f5}, {0xa82c, 0xa82d}, {0xa8ff, 0xa900}, {0xab69, 0xab6a},
    {0x10781, 0x107bb}, {0x10d24, 0x10f8a}, {0x11070, 0x11075}, {0x110c2, 0x110ce},
    {0x11145, 0x11147}, {0x111ce, 0x111d0}, {0x11241, 0x11242}, {0x1133b, 0x1133c},
    {0x1144b, 0x1145f}, {0x11660, 0x1166d}, {0x116b9, 0x116ba}, {0x1182c, 0x11b0a},
    {0x11c41, 0x11c72}, {0x11d31, 0x12000}, {0x12ff1, 0x13456}, {0x16e97, 0x16f50},
    {0x16f7f, 0x16f88}, {0x16fe2, 0x16ff2}, {0x1cf00, 0x1cf47}, {0x1e030, 0x1e4f0},
    {0x1e95e, 0x1e960}, {0x1f16c, 0x1f16d}, {0x1fbf0, 0x1fbfa}});
constexpr auto kMarksOfUnicode9 = std::to_array<Span>({
    {0x8d4, 0x8e2}, {0x1885, 0x1887}, {0x1dfb, 0x1dfc}, {0xa8c5, 0xa8c6},
    {0xa9bd, 0xa9be}, {0x1123e, 0x1123f}, {0x11438, 0x11447}, {0x11c30, 0x11cb7},
    {0x1e000, 0x1e02b}, {0x1e944, 0x1e94b}});
// clang-format on

bool is_among(char32_t code, std::span<const Span> ranges) {
  if (code < ranges[0].begin) return false;
  const auto range = std::ranges::upper_bound(ranges, uint32_t{code}, {}, &Span::end);
  return range != ranges.end() && code >= range->begin;
}

utf8proc_category_t category_in_unicode_8(char32_t code) {
  if (is_after_unicode_9(code) || is_among(code, kMarksOfUnicode9)) return UTF8PROC_CATEGORY_CN;
  if (code == 0x166d || code == 0x111c9) return UTF8PROC_CATEGORY_PO;
  return code == 0x1734 ? UTF8PROC_CATEGORY_MN : utf8proc_category(static_cast<int32_t>(code));
}

}  // namespace

bool is_after_unicode_9(char32_t code) { return is_among(code, kAfterUnicode9); }

bool is_mark(char32_t code) {
  if (code == 0x1cf2 || code == 0x1cf3) return true;
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
  return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME && code != 0x111c9 &&
         !is_after_unicode_9(code);
}

bool is_nonspacing_mark(char32_t code) {
  return code >= 0x80 && category_in_unicode_8(code) == UTF8PROC_CATEGORY_MN;
}

bool is_punctuation(char32_t code) {
  if (code < 0x80) {
    const bool is_letter = (code | 0x20U) >= 'a' && (code | 0x20U) <= 'z';
    return code > ' ' && code < 0x7f && !is_letter && (code < '0' || code > '9');
  }
  const utf8proc_category_t category = category_in_unicode_8(code);
  return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

bool is_unprintable(char32_t code) {
  return code < 0x7f ? code < ' ' : category_in_unicode_8(code) >= UTF8PROC_CATEGORY_CC;
}

}  // namespace rush::text
