#include "ops/ngrams.h"

#include <algorithm>

#include "ops/strings.h"

namespace rush::ops {

int64_t CountNgrams::token_for(std::string_view word) {
  return words_.emplace(word, std::ssize(words_)).first->second;
}

void CountNgrams::add(DimSpan ngram, int64_t column) {
  size_t prefix = 0;
  for (const int64_t token : ngram) {
    const auto [edge, is_new] = longer_.try_emplace({prefix, token}, column_of_prefix_.size());
    if (is_new) column_of_prefix_.push_back(kNone);
    prefix = edge->second;
  }
  if (std::exchange(column_of_prefix_[prefix], column) != kNone)
    fail(ErrorKind::kDamaged, "the n-gram of its column {} is listed twice.", column);
}

std::vector<ValueType> CountNgrams::result_types(std::span<const ValueType> inputs) const {
  const DType dtype = inputs[0].dtype;
  if (of_strings_ ? dtype != DType::kString : dtype != DType::kInt32 && dtype != DType::kInt64) {
    fail(ErrorKind::kDamaged, "its n-grams are of {}, but its input is {}.",
         of_strings_ ? "strings" : "integers", inputs[0].describe());
  }
  return {{DType::kFloat32}};
}

Dims CountNgrams::tokens_of(const Tensor& input) const {
  if (!of_strings_) return input.to_ints();
  Dims tokens;
  for (const std::string_view word : strings_of(input)) {
    const auto found = words_.find(word);
    tokens.push_back(found != words_.end() ? found->second : kNone);
  }
  return tokens;
}

void CountNgrams::count_row(DimSpan tokens, float* counts) const {
  const int64_t length = std::ssize(tokens);
  for (int64_t skipped = 0; skipped <= std::min(most_skipped_, length); ++skipped) {
    for (int64_t start = 0; start < length; ++start) {
      size_t prefix = 0;
      for (int64_t at = start; at < length; at += skipped + 1) {
        const auto edge = longer_.find({prefix, tokens[at]});
        if (edge == longer_.end()) break;
        prefix = edge->second;
        // A single token skips nothing, and so counts once.
        const int64_t column = column_of_prefix_[prefix];
        if (column != kNone && (at > start || skipped == 0)) ++counts[column];
      }
    }
  }
}

std::vector<ValuePtr> CountNgrams::run(const Invocation& call) const {
  const Tensor& input = call.tensor(0);
  if (input.rank() > 2) {
    fail(ErrorKind::kBadInput, "its input has shape {}, but must be [tokens] or [rows,tokens].",
         to_string(input.shape));
  }
  const bool has_rows = input.rank() == 2;
  const int64_t rows = has_rows ? input.shape[0] : 1;
  const int64_t length = has_rows ? input.shape[1] : input.count();
  Tensor counts = Tensor::zeros(DType::kFloat32, has_rows ? Dims{rows, columns_} : Dims{columns_});
  const Dims tokens = tokens_of(input);
  for (int64_t row = 0; row < rows; ++row)
    count_row(DimSpan(tokens).subspan(row * length, length), counts.data<float>() + row * columns_);
  return {make_value(std::move(counts))};
}

}  // namespace rush::ops
