#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "text/aligned_text.h"
#include "text/settings.h"
#include "text/trie.h"

namespace rush::text {

struct Token {
  int32_t id;
  Span origin{};
  // kNone for one that a template adds.
  int32_t word = kNone;
  int32_t sequence = kNone;
  int32_t type = 0;
  // At each end of its text.
  uint32_t spaces_before = 0;
  uint32_t spaces_after = 0;
  bool is_masked = false;  // as special, though it is from a text
};

// What goes around one text or a pair: tokenizer.json's "post_processor".
class TokenTemplate {
 public:
  TokenTemplate() = default;
  explicit TokenTemplate(const Settings& settings);
  // A form is such as "cls $A sep $B:1 sep:1": names for `id_of`, the two texts, and their types.
  using IdOf = std::function<int32_t(std::string_view name)>;
  TokenTemplate(std::string_view single, std::string_view pair, const IdOf& id_of) {
    set_forms(single, pair, id_of);
  }

  // Offsets then leave out a token's spaces, but for one that the tokenizer has put first.
  void trim_offsets(bool has_prefix_space) { trims_.push_back(has_prefix_space); }
  bool trims() const { return !trims_.empty(); }
  size_t added_count(bool is_pair) const;
  // Of one sequence or two.
  std::vector<Token> apply(std::span<std::vector<Token>> sequences, bool adds_special) const;

 private:
  // A special token, or else a sequence.
  struct Item {
    int32_t id;
    int32_t sequence;
    int32_t type;
  };

  void set_forms(std::string_view single, std::string_view pair, const IdOf& id_of);
  void take_described(const Settings& step);

  std::vector<Item> forms_[2] = {{{kNone, 0, 0}}, {{kNone, 0, 0}, {kNone, 1, 1}}};
  std::vector<bool> trims_;
};

}  // namespace rush::text
