#pragma once

// Operators on tensors of strings.

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "ops/dynamic.h"
#include "ops/unicode.h"

namespace rush::ops {

// These two broadcast their two inputs.
struct StringConcat final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;
};

struct StringEqual final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;
};

// Gives each string's parts along a new last axis, padded with "", and their count.
struct StringSplit final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

  std::string delimiter;     // if empty, any run of white space
  int64_t most_splits = -1;  // if negative, any number
};

// Drops the stop words from [words] or [1, words], and changes the case of the others. If none is
// left, it gives one empty string.
class StringNormalizer final : public Dynamic {
 public:
  struct Options {
    LetterCase result = LetterCase::kUnchanged;
    LetterCase comparison = LetterCase::kUnchanged;  // in which stop words are looked for
    bool turkic = false;
  };

  StringNormalizer(const Options& options, std::span<const std::string_view> stop_words);
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

 private:
  Options options_;
  std::unordered_set<std::string> stop_words_;
};

// In row-major order. The views last as long as the tensor.
std::vector<std::string_view> strings_of(const Tensor& tensor);
ValuePtr make_strings(const std::vector<std::string>& strings, Dims shape);

}  // namespace rush::ops
