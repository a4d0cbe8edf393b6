#pragma once

#include <optional>
#include <string>
#include <vector>

#include "text/added_tokens.h"
#include "text/tokenizer_files.h"

namespace rush::text {

// What training has found, from whichever of the files has it.
struct Lexicon {
  // `whole` is tokenizer.json's content, or null. `family` says how a SentencePiece model's pieces
  // are numbered, and `config` has its settings.
  static Lexicon read(const TokenizerFiles& files, const Settings& whole,
                      std::string_view model_type, std::string_view family, const Settings& config);

  // As tokenizer.json's "model" describes it. `unknown` is the unk_token, where that is silent.
  WordModel word_model(const Settings& model, std::string_view unknown) const;

  std::shared_ptr<Vocabulary> vocabulary;
  std::vector<Merge> merges;
  std::string character_map;
  std::vector<AddedToken> symbols;  // that a SentencePiece model never splits
};

// Old files do not state it.
std::string model_type_of(const Settings& model);

}  // namespace rush::text
