#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "text/aligned_text.h"
#include "text/vocabulary.h"

namespace rush::text {

struct Piece {
  int32_t id;
  Span span;  // of the word
};

// Appends the pieces of a word that is not empty. Several threads may call it at once.
using WordModel = std::function<void(std::u32string_view word, std::vector<Piece>& pieces)>;
using SharedVocabulary = std::shared_ptr<const Vocabulary>;

// Throws if there is none: it is asked only once a word needs it.
int32_t required_unknown(int32_t id);

// Appends a token for each byte of some characters. False unless `byte_ids` has them all.
bool append_bytes(std::u32string_view word, Span span, std::span<const int32_t> byte_ids,
                  std::vector<Piece>& pieces);

WordModel whole_words(const SharedVocabulary& vocabulary, int32_t unknown);

// The longest piece first. A word that is longer than `longest_word` is unknown.
WordModel word_pieces(const Vocabulary& vocabulary, int32_t unknown, std::u32string_view prefix,
                      size_t longest_word);

struct UnigramRules {
  int32_t unknown = kNone;
  bool falls_back_to_bytes = false;
  // SentencePiece itself adds scores as floats, and the `tokenizers` package as doubles.
  bool adds_floats = false;
  std::vector<int32_t> unmatched;  // ids that no text stands for
};
// The pieces with the highest sum of scores.
WordModel unigram(const SharedVocabulary& vocabulary, const UnigramRules& rules);

struct Merge {
  int32_t left;
  int32_t right;
  int32_t result;
  int32_t rank;  // the lowest goes first
};
struct BytePairRules {
  std::vector<Merge> merges;
  int32_t unknown = kNone;
  std::string prefix;  // of pieces within a word
  std::string suffix;  // of its last
  bool fuses_unknown = false;
  bool falls_back_to_bytes = false;
  bool prefers_whole_words = false;
};
WordModel byte_pairs(const SharedVocabulary& vocabulary, BytePairRules rules);

}  // namespace rush::text
