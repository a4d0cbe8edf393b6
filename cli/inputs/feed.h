#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/tensors.h"
#include "rushlight/rushlight.hpp"
#include "rushlight/text.hpp"

namespace rushlight::cli {

// One of the model's inputs, and what it has been given.
struct Input {
  Signature declared;
  Value value;  // holds nothing until it is given
};

// A method's inputs, in its order, as they are being given their values.
struct Feed {
  explicit Feed(std::span<const Signature> ports);

  // Null if there is none of that name.
  Input* find(std::string_view name);
  // The first that is still without a value, or null.
  Input* next();
  // These fail with a message about `argument`: unless there is such an input, still without a
  // value; and unless any is still without one.
  Input& claim(std::string_view name, std::string_view argument);
  Input& claim_next(std::string_view argument);

  // A dict of the values. It fails if an input that is needed has none.
  Value by_name() const;
  // Of the tensors given so far; see tensors_of.
  std::vector<Signature> signatures() const;
  // "\"image\", \"mask\""
  std::string names() const;

  std::vector<Input> inputs;
  std::vector<std::string> files;  // all that were read
  bool quiet = false;              // nothing is said about how files are used
  bool has_picture = false;
  bool has_text = false;
  bool channels_last = false;   // how a picture was laid out
  std::optional<int64_t> rate;  // of a sound, as it was given to the model
  std::optional<text::Tokenizer> tokenizer;
};

}  // namespace rushlight::cli
