#pragma once

// Reading a file's bytes as text and as numbers.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace rush {

inline std::string_view chars_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Of ASCII's letters alone, whatever the locale.
inline std::string ascii_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

// Of up to four bytes, each of which counts for so many `bits`. It is 0 unless all are there.
inline uint32_t number_at(std::string_view bytes, uint64_t offset, size_t size, bool big_endian,
                          unsigned bits = 8) {
  if (offset > bytes.size() || size > bytes.size() - offset) return 0;
  const std::string_view field = bytes.substr(static_cast<size_t>(offset), size);
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i)
    value = value << bits | static_cast<unsigned char>(field[big_endian ? i : size - 1 - i]);
  return value;
}

}  // namespace rush
