#pragma once

// The steps of tokenizers that tokenizer.json cannot describe.

#include "text/tokenizer.h"
#include "text/tokenizer_files.h"

namespace rush::text {

// These two set the vocabulary, the normalizer, the splitter, the model and the decoder.

// A model with no other file, as SentencePiece itself runs it. Returns its special tokens.
std::vector<AddedToken> take_sentencepiece_steps(Tokenizer& tokenizer, const TokenizerFiles& files);
// Marian's pieces are SentencePiece's, but its ids are those of vocab.json.
void take_marian_steps(Tokenizer& tokenizer, const TokenizerFiles& files, const Settings& config,
                       bool is_target);

// Sets the normalizer, the splitter and the decoder.
void take_japanese_steps(Tokenizer& tokenizer, const Settings& config,
                         const std::string& dictionary);

}  // namespace rush::text
