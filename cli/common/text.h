#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Reading and spelling what people type and read.
namespace rushlight::cli {

// Text from a file or an argument made safe for a terminal: control characters and invalid UTF-8
// are escaped.
std::string printable(std::string_view text);
// The same, in double quotes.
std::string quote(std::string_view text);

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);

// Nothing unless the whole text is one finite number.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

std::string format_count(uint64_t count);                         // "1,130,000"
std::string format_count(uint64_t count, std::string_view noun);  // "1 run", "2 runs"
std::string format_bytes(uint64_t bytes);                         // "46.8 MB"
std::string format_flops(uint64_t flops);                         // "3.63 GFLOP"
std::string format_time(double milliseconds);                     // "12.35 ms"

// Progress, on standard error.
void note(std::string_view message);
// For a terminal: it takes the place of the last such, until it is ended or another note comes.
void note_in_place(std::string_view message);
void end_note_in_place();
void warn(std::string_view message);

}  // namespace rushlight::cli
