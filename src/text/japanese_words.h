#pragma once

#include <string>

#include "text/pattern.h"

namespace rush::text {

// MeCab's words, by the compiled UTF-8 dictionary in this folder.
Pattern japanese_words(const std::string& dictionary);

}  // namespace rush::text
