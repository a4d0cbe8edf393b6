#pragma once

// Numbers as strings, and back. Neither depends on the locale. The numbers are float32, float64,
// int64 or uint64; a Cast reaches the other types.

#include <optional>
#include <string_view>

#include "ops/dynamic.h"

namespace rush::ops {

// Which of those four holds every value of `dtype`.
DType numeral_type(DType dtype);

// Nothing, unless the whole text is a number.
std::optional<double> parse_double(std::string_view text);

// The shortest text that reads back as the same number; "NaN", "INF" and "-INF".
struct FormatNumbers final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;
};

// An integer drops any fraction, and saturates. Text that is no number is an error.
struct ParseNumbers final : Dynamic {
  explicit ParseNumbers(DType target) : to(target) {}
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

  DType to;
};

}  // namespace rush::ops
