#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rush::torch::exported {

// A dynamic size: `scale * symbol + offset`, within bounds.
struct SizeRule {
  std::string symbol;  // empty for a size that may be anything
  int64_t scale = 1;
  int64_t offset = 0;
  std::optional<int64_t> least;
  std::optional<int64_t> most;

  // "2*s0+1", printable.
  std::string name() const;
};

// `2*s0 + 1`, or sympy's `Add(Mul(Integer(2), Symbol('s0')), Integer(1))`. What is not linear in
// one symbol gives a rule without a symbol.
SizeRule read_size_rule(std::string_view text);

}  // namespace rush::torch::exported
