#pragma once

#include "text/aligned_text.h"

// These take text that is not empty.
namespace rush::text {

struct NormalForm {
  bool composes;
  bool is_compatible;           // the K of NFKC
  bool is_of_unicode_9 = true;  // see older_unicode.h
};
void to_normal_form(AlignedText& text, NormalForm form);

void to_lower_case(AlignedText& text);

}  // namespace rush::text
