#pragma once

#include <string>
#include <vector>

#include "common/tensors.h"
#include "rushlight/rushlight.hpp"

namespace rushlight::cli {

// One of the model's inputs, and what it has been given.
struct Input {
  Signature declared;
  Value value;  // holds nothing until it is given
};

// A model's inputs, in its order, as they are being given their values.
struct Feed {
  explicit Feed(const Model& model);

  // Null if there is none of that name.
  Input* find(std::string_view name);
  // These fail with a message about `argument`: unless there is such an input, still without a
  // value; and unless any is still without one.
  Input& claim(std::string_view name, std::string_view argument);
  Input& claim_next(std::string_view argument);

  // Fails if an input that is not optional has no value.
  void bind(Session& session) const;
  // Of the tensors given so far; see tensors_of.
  std::vector<Signature> signatures() const;
  // "\"image\", \"mask\""
  std::string names() const;

  std::vector<Input> inputs;
  std::vector<std::string> files;  // all that were read
  bool has_picture = false;
  bool channels_last = false;  // how a picture was laid out
};

}  // namespace rushlight::cli
