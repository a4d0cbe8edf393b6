#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/value.h"
#include "text/tokenizer.h"

namespace rush::text {

// The numbers of these are the C ABI's.
enum class Truncation : uint8_t { kNever, kLongestFirst, kOnlyFirst, kOnlySecond };
enum class OffsetUnit : uint8_t { kBytes, kCharacters, kUtf16 };

// See rush_encode_options.
struct Encoding {
  bool adds_special = true;
  bool splits_special = false;
  Truncation truncation = Truncation::kNever;
  std::optional<int64_t> max_length;
  bool pads_to_max_length = false;
  int64_t length_multiple = 1;
  std::optional<bool> pads_left;
  std::optional<bool> truncates_left;
  OffsetUnit unit = OffsetUnit::kBytes;
};

// A dict of int64 tensors, with a row for each text; see rush_tokenizer_encode. `pairs` is empty,
// or has a second text for each.
Dict encode(const Tokenizer& tokenizer, std::span<const std::string_view> texts,
            std::span<const std::string_view> pairs, const Encoding& encoding);

}  // namespace rush::text
