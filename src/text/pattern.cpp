#include "text/pattern.h"

#include <pcre2.h>

#include <array>
#include <memory>
#include <new>

#include "base/error.h"
#include "text/characters.h"

namespace rush::text {
namespace {

[[noreturn]] void refuse_expression(std::u32string_view expression, std::string_view reason) {
  fail(ErrorKind::kUnsupported,
       "the regular expression {} is not supported: {}. Write it more plainly.",
       quote(encode_utf8(expression)), reason);
}

// To PCRE2 a script's bare name also takes the characters that the script shares with others.
std::u32string property_of(std::u32string_view escape) {
  const std::u32string script =
      std::u32string(escape).insert(escape.substr(3).starts_with('^') ? 4 : 3, U"sc:");
  int error = 0;
  PCRE2_SIZE place = 0;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(script.data()), script.size(),
                                   PCRE2_UTF, &error, &place, nullptr);
  const bool is_script = code != nullptr;
  pcre2_code_free(code);
  return is_script ? script : std::u32string(escape);
}

std::u32string in_pcre2_syntax(std::u32string_view expression) {
  constexpr std::u32string_view kWord = UR"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc})";
  // Oniguruma's table for Latin-1 has these as well, but a class does not consult it.
  constexpr std::u32string_view kLatinNumbers = U"\u00b2\u00b3\u00b9\u00bc-\u00be";
  std::u32string result;
  bool is_in_class = false;
  for (size_t i = 0; i < expression.size(); ++i) {
    const std::u32string_view next = expression.substr(i, 2);
    if (const size_t close = expression.find('}', i); close != std::u32string_view::npos &&
                                                      (next == U"\\p" || next == U"\\P") &&
                                                      expression[i + 2] == '{') {
      result += property_of(expression.substr(i, close + 1 - i));
      i = close;
      continue;
    }
    const bool is_foreign =
        next[0] == '\\'
            ? next.size() == 2 && std::u32string_view(U"bBhHvV").find(next[1]) != next.npos
        : is_in_class ? next[0] == '[' || next == U"&&"
                      : next == U"{," || next == U"}+" || expression.substr(i).starts_with(U"(?m");
    if (is_foreign || (is_in_class && next == U"\\W"))
      refuse_expression(expression, fmt::format("it uses {}", quote(encode_utf8(next))));
    if (next == U"\\s" || next == U"\\S") {
      result += next[1] == 's' ? UR"(\p{White_Space})" : UR"(\P{White_Space})";
    } else if (next == U"\\w" && is_in_class) {
      result += kWord;
    } else if (next == U"\\w" || next == U"\\W") {
      result.append(next[1] == 'w' ? U"[" : U"[^").append(kWord).append(kLatinNumbers) += ']';
    } else {
      result += next.substr(0, next[0] == '\\' ? 2 : 1);
    }
    if (next[0] == '\\') ++i;
    if (next[0] == '[' || next[0] == ']') is_in_class = next[0] == '[';
  }
  return result;
}

std::string pcre2_message(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  const int size = pcre2_get_error_message(code, text.data(), text.size());
  return {text.begin(), text.begin() + std::max(size, 0)};
}

Pattern expression_pattern(std::u32string_view expression) {
  const std::u32string source = in_pcre2_syntax(expression);
  int error = 0;
  PCRE2_SIZE place = 0;
  const std::shared_ptr<pcre2_code> code(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_ALT_BSUX, &error, &place,
                    nullptr),
      pcre2_code_free);
  if (!code) refuse_expression(expression, pcre2_message(error));
  return [code](std::u32string_view text, std::vector<Span>& matches) {
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    if (!data) throw std::bad_alloc();
    const PCRE2_SIZE* found = pcre2_get_ovector_pointer(data.get());
    bool follows_match = false;
    for (size_t start = 0; start <= text.size();) {
      const int status = pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                     text.size(), start, PCRE2_NO_UTF_CHECK, data.get(), nullptr);
      if (status == PCRE2_ERROR_NOMATCH) return;
      if (status < 0) {
        fail(ErrorKind::kLimit,
             "the tokenizer's regular expression gave up ({}). Give shorter text.",
             pcre2_message(status));
      }
      const Span match{static_cast<uint32_t>(std::min(found[0], found[1])),
                       static_cast<uint32_t>(found[1])};
      if (match.end > start || !follows_match) matches.push_back(match);
      follows_match = match.size() > 0;
      start = std::max<size_t>(match.end, start) + (follows_match ? 0 : 1);
    }
  };
}

enum class Class : uint8_t { kSpace, kLetter, kNumber, kOther };

Class class_of(char32_t code) {
  if (is_letter(code)) return Class::kLetter;
  return is_space(code) ? Class::kSpace : is_number(code) ? Class::kNumber : Class::kOther;
}

size_t word_length(std::u32string_view text) {
  if (text[0] == '\'') {
    for (const std::u32string_view ending : {U"s", U"t", U"re", U"ve", U"m", U"ll", U"d"}) {
      if (text.substr(1).starts_with(ending)) return 1 + ending.size();
    }
  }
  size_t end = text[0] == ' ' && text.size() > 1 ? 1 : 0;
  const Class kind = class_of(text[end++]);
  while (end < text.size() && class_of(text[end]) == kind) ++end;
  // The last of several spaces goes with what follows.
  return kind == Class::kSpace && end > 1 && end < text.size() ? end - 1 : end;
}

}  // namespace

Pattern pattern_of(const Settings& settings) {
  const Settings expression = settings["Regex"];
  return expression ? expression_pattern(expression.codes())
                    : literal_pattern(settings["String"].codes());
}

Pattern literal_pattern(std::u32string literal) {
  if (literal.empty())
    fail(ErrorKind::kUnsupported, "an empty pattern is not supported. Leave its step out.");
  return [literal = std::move(literal)](std::u32string_view text, std::vector<Span>& matches) {
    for (size_t at = text.find(literal); at != text.npos;
         at = text.find(literal, at + literal.size()))
      matches.push_back({static_cast<uint32_t>(at), static_cast<uint32_t>(at + literal.size())});
  };
}

Pattern character_pattern(bool (*is_wanted)(char32_t)) {
  return [is_wanted](std::u32string_view text, std::vector<Span>& matches) {
    for (uint32_t at = 0; at < text.size(); ++at) {
      if (is_wanted(text[at])) matches.push_back({at, at + 1});
    }
  };
}

void find_byte_level_words(std::u32string_view text, std::vector<Span>& matches) {
  for (uint32_t at = 0; at < text.size(); at = matches.back().end)
    matches.push_back({at, at + static_cast<uint32_t>(word_length(text.substr(at)))});
}

}  // namespace rush::text
