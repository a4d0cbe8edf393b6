#pragma once

#include <functional>
#include <vector>

#include "text/pattern.h"

namespace rush::text {

struct Words {
  AlignedText text;
  std::vector<Span> spans;  // none is empty
};

// What becomes of a pattern's matches.
enum class Delimiter : uint8_t { kRemoved, kIsolated, kWithPrevious, kWithNext, kContiguous };

// Cuts text into the words that a model takes one at a time: tokenizer.json's "pre_tokenizer".
class Splitter {
 public:
  using Step = std::function<void(Words& words)>;

  Splitter() = default;
  explicit Splitter(const Settings& settings);

  // With `inverts`, what lies between the matches counts as one.
  void add(Pattern pattern, Delimiter delimiter, bool inverts = false);
  void add(Step step) { steps_.push_back(std::move(step)); }
  Words split(AlignedText text) const;

 private:
  void add_described(const Settings& step);

  std::vector<Step> steps_;
};

// Metaspace's "always", "first" or "never", in its old and its new spelling.
std::string prepend_scheme_of(const Settings& metaspace);

}  // namespace rush::text
