#pragma once

#include <span>
#include <string>

#include "inputs/feed.h"

namespace rushlight::cli {

// One that has no token to pad with takes that for the end, as is usual for GPT-2.
text::Tokenizer load_tokenizer(const std::string& path, const std::string& mecab_dictionary);
// Gives one text or a pair to the inputs that take tokens. The feed must have a tokenizer.
void feed_text(Feed& feed, std::span<const std::string> texts);

}  // namespace rushlight::cli
