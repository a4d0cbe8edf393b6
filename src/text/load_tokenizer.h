#pragma once

#include <memory>
#include <string>

#include "text/tokenizer.h"
#include "text/tokenizer_files.h"

namespace rush::text {

struct TokenizerOptions {
  std::string settings;  // a JSON object, which overrides tokenizer_config.json
  std::string mecab_dictionary;
};

std::shared_ptr<const Tokenizer> load_tokenizer(const TokenizerFiles& files,
                                                const TokenizerOptions& options);

}  // namespace rush::text
