#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/character_map.h"
#include "text/normalizers.h"
#include "text/word_models.h"

namespace rush::text {

// What a SentencePiece file holds.
struct SentencePieceModel {
  enum class Kind : uint8_t { kNormal = 1, kUnknown, kControl, kUserDefined, kUnused, kByte };
  struct Entry {
    std::string text;
    float score = 0;
    Kind kind = Kind::kNormal;
  };

  // Throws for what is damaged, and for options that are not supported.
  explicit SentencePieceModel(std::string_view file);

  Vocabulary vocabulary() const;
  // These two do as SentencePiece itself does.
  Normalizer normalizer() const;
  WordModel word_model(const SharedVocabulary& own_vocabulary) const;

  std::vector<Entry> entries;
  bool is_unigram = true;
  bool falls_back_to_bytes = false;
  std::string character_map;
  CharacterMap::Spacing spacing{true, true};
};

// Every way to make a token of two others. As Transformers ranks them, the earlier token's go
// first.
std::vector<Merge> implied_merges(const Vocabulary& vocabulary);

}  // namespace rush::text
