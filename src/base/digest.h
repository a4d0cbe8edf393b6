#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

namespace rush {

// Stands for some bytes. It tells accidents apart, and is no defence against forgery.
struct Digest {
  uint64_t low = 0;
  uint64_t high = 0;

  static Digest of_bytes(std::span<const std::byte> bytes);
  // Of numbers, enumerations, digests, and contiguous ranges of those, such as strings.
  template <class... Parts>
  static Digest of(const Parts&... parts) {
    std::string bytes;
    (append(bytes, parts), ...);
    return of_bytes(std::as_bytes(std::span(bytes)));
  }

  bool operator==(const Digest&) const = default;

 private:
  template <class Part>
  static void append(std::string& bytes, const Part& part) {
    if constexpr (requires { std::span(part); }) {
      const std::span items(part);
      static_assert(kHasNoPadding<typename decltype(items)::value_type>);
      append(bytes, uint64_t{items.size()});
      if (!items.empty())
        bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
    } else {
      static_assert(kHasNoPadding<Part>);
      bytes.append(reinterpret_cast<const char*>(&part), sizeof part);
    }
  }

  template <class T>
  static constexpr bool kHasNoPadding =
      !std::is_pointer_v<T> &&
      (std::has_unique_object_representations_v<T> || std::is_arithmetic_v<T>);
};

}  // namespace rush
