#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ops/dynamic.h"

namespace rush::ops {

// Counts known n-grams in [tokens] or [rows, tokens], of integers or of strings. Gives float32
// [columns] or [rows, columns].
class CountNgrams final : public Dynamic {
 public:
  // N-grams are also sought with up to `most_skipped` tokens between each two of theirs.
  CountNgrams(bool of_strings, int64_t columns, int64_t most_skipped)
      : of_strings_(of_strings), columns_(columns), most_skipped_(most_skipped) {}

  // The token that stands for a string in `add`.
  int64_t token_for(std::string_view word);
  void add(DimSpan ngram, int64_t column);

  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

 private:
  static constexpr int64_t kNone = -1;

  Dims tokens_of(const Tensor& input) const;
  void count_row(DimSpan tokens, float* counts) const;

  bool of_strings_;
  int64_t columns_;
  int64_t most_skipped_;
  std::map<std::string, int64_t, std::less<>> words_;
  // A trie: a prefix and a token lead to a longer prefix. The empty one is number 0.
  std::map<std::pair<size_t, int64_t>, size_t> longer_;
  Dims column_of_prefix_{kNone};
};

}  // namespace rush::ops
