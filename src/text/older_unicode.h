#pragma once

// The `tokenizers` package has Unicode 9's normal forms and marks, and Unicode 8's categories for
// BERT. Models were trained through those, so later characters must stay as plain as they were
// then.

namespace rush::text {

// True for every later mark, and for every later character that decomposes.
bool is_after_unicode_9(char32_t code);
bool is_mark(char32_t code);

// BERT's.
bool is_nonspacing_mark(char32_t code);
// With ASCII's symbols.
bool is_punctuation(char32_t code);
// Control, format and private characters.
bool is_unprintable(char32_t code);

}  // namespace rush::text
