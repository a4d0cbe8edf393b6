#pragma once

#include <functional>
#include <vector>

#include "text/aligned_text.h"
#include "text/settings.h"

namespace rush::text {

// What is done to text before it is split.
class Normalizer {
 public:
  // It takes text that is not empty.
  using Step = std::function<void(AlignedText& text)>;

  Normalizer() = default;
  // As tokenizer.json describes it.
  explicit Normalizer(const Settings& settings);
  explicit Normalizer(Step step) : steps_{std::move(step)} {}

  void apply(AlignedText& text) const;

 private:
  std::vector<Step> steps_;
};

// The bytes of the first "Precompiled" step's character map, if there is one.
std::string character_map_in(const Settings& normalizer);

}  // namespace rush::text
