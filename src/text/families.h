#pragma once

#include <span>
#include <string>
#include <string_view>

#include "text/settings.h"

namespace rush::text {

// One of Transformers' tokenizer classes. Such a class takes the vocabulary from the files and
// builds the other steps itself, so a folder is read in the same way.
struct Family {
  std::string_view name;
  // Other classes, and the values of "model_type", that stand for it. Each is between spaces.
  std::string_view aliases;
  // What it takes where tokenizer_config.json is silent.
  std::string_view defaults;
  // The steps, as tokenizer.json has them, for those settings. In the place of a post-processor
  // there may be a "single" and a "pair" form, whose words are roles or tokens.
  std::string (*steps)(const Settings& config);
};

// Null if there is none of that name or alias.
const Family* find_family(std::string_view name);

}  // namespace rush::text
