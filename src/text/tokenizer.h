#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "text/added_tokens.h"
#include "text/decoders.h"
#include "text/splitters.h"
#include "text/token_template.h"

namespace rush::text {

// All that a tokenizer's files say. It does not change once it is loaded, so threads may share it.
struct Tokenizer {
  // Without a template. Origins count characters.
  std::vector<Token> tokenize(std::u32string text, bool splits_special) const;

  int32_t id_of(std::string_view token) const;
  // Null for an id that has none.
  const std::string* token_of(int64_t id) const;
  // That of "pad_token", say, or kNone.
  int32_t id_in_role(std::string_view role) const;
  // The one that decodes.
  const Tokenizer& output_side() const { return target ? *target : *this; }

  SharedVocabulary vocabulary;
  AddedTokens added;
  Normalizer normalizer;
  Splitter splitter;
  WordModel model;
  TokenTemplate around;
  Decoder decoder;

  std::string family;  // Transformers' class; empty for a file that is taken as it is
  std::map<std::string, std::string, std::less<>> roles;
  std::optional<int64_t> longest_input;
  bool pads_left = false;
  bool truncates_left = false;
  bool takes_types = false;
  bool cleans_up = false;
  bool finds_special = true;
  // Where a pair must lose an odd number of tokens, Transformers' Python tokenizers spare the
  // first.
  bool spares_first = false;
  // A text may begin with a code such as ">>fr<<", which is one token.
  bool has_language_codes = false;
  // Marian's mask also marks the special tokens that the text itself has.
  bool masks_special_in_text = false;
  // Whisper's tokens for times come last, and stand for no text.
  std::optional<int32_t> first_time_stamp;
  // For a translator's output, if that has a tokenizer of its own.
  std::shared_ptr<const Tokenizer> target;
};

}  // namespace rush::text
