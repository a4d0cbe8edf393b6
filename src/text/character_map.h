#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/aligned_text.h"

namespace rush::text {

// What SentencePiece writes for a space.
inline constexpr char32_t kSpaceMark = 0x2581;

// A SentencePiece model's compiled replacements.
class CharacterMap {
 public:
  // Empty bytes replace nothing.
  explicit CharacterMap(std::string_view bytes);

  // These take text that is not empty.

  // As the `tokenizers` package does: by the shortest rule for each short grapheme, or else for
  // each of its characters.
  void apply_by_graphemes(AlignedText& text) const;

  struct Spacing {
    bool adds_prefix;
    bool removes_extra;
  };
  // As SentencePiece itself does: by the longest rule, and with a mark for each space.
  void apply_by_longest(AlignedText& text, Spacing spacing) const;

 private:
  struct Rule {
    uint32_t length = 0;  // of what it replaces; 0 for no rule
    std::u32string replacement;
  };

  Rule rule_for(std::u32string_view text, bool takes_longest) const;

  // A double-array trie over UTF-8, whose values are places in `replacements_`.
  std::vector<uint32_t> units_;
  std::string replacements_;
};

}  // namespace rush::text
