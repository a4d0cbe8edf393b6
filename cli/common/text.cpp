#include "common/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "common/unicode.h"

namespace rushlight::cli {
namespace {

bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

std::string with_prefix(uint64_t amount, std::string_view unit) {
  constexpr std::array kPrefixes = {'k', 'M', 'G', 'T', 'P', 'E'};
  if (amount < 1000) return fmt::format("{} {}", amount, unit);
  double scaled = static_cast<double>(amount) / 1000;
  size_t prefix = 0;
  for (; scaled >= 999.5; ++prefix) scaled /= 1000;
  return fmt::format("{:.3g} {}{}", scaled, kPrefixes.at(prefix), unit);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character next = first_character(text);
    const bool safe = next.size > 0 && !is_control(next.code);
    if (safe) {
      shown += text.substr(0, next.size);
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(safe ? next.size : 1);
  }
  return shown;
}

std::string quote(std::string_view text) { return fmt::format("\"{}\"", printable(text)); }

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (size_t index = 0; index < parts.size(); ++index) {
    if (index > 0) joined += separator;
    joined += parts[index];
  }
  return joined;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  text = trim(text);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_number(std::string_view text) {
  const std::string whole(trim(text));
  char* end = nullptr;
  const double value = std::strtod(whole.c_str(), &end);
  if (whole.empty() || *end != '\0' || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string format_count(uint64_t count) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string format_count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_bytes(uint64_t bytes) { return with_prefix(bytes, "B"); }
std::string format_flops(uint64_t flops) { return with_prefix(flops, "FLOP"); }

std::string format_time(double milliseconds) {
  return fmt::format("{:.{}f} ms", milliseconds, milliseconds < 1 ? 3 : 2);
}

namespace {

bool line_is_open = false;

}  // namespace

void note_in_place(std::string_view message) {
  static_cast<void>(std::fputs(fmt::format("\r{}", message).c_str(), stderr));
  line_is_open = true;
}

void end_note_in_place() {
  if (line_is_open) static_cast<void>(std::fputc('\n', stderr));
  line_is_open = false;
}

void note(std::string_view message) {
  end_note_in_place();
  static_cast<void>(std::fputs(fmt::format("{}\n", message).c_str(), stderr));
}
void warn(std::string_view message) { note(fmt::format("rushlight: warning: {}", message)); }

}  // namespace rushlight::cli
