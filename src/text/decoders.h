#pragma once

#include <functional>
#include <string>
#include <vector>

#include "text/settings.h"

namespace rush::text {

// From tokens back to text: tokenizer.json's "decoder".
class Decoder {
 public:
  using Tokens = std::vector<std::string>;
  // In a stream, bytes that make no character yet are left as they are.
  using Step = std::function<void(Tokens& tokens, bool is_stream)>;

  // Without steps, it puts spaces between the tokens.
  Decoder() = default;
  explicit Decoder(const Settings& settings);

  void add(Step step) { steps_.push_back(std::move(step)); }
  // The result need not be UTF-8.
  std::string decode(Tokens tokens, bool is_stream) const;

 private:
  std::vector<Step> steps_;
};

// A step that joins the tokens, replaces something, and strips the result.
Decoder::Step joining_and_stripping(std::string joint, std::string old, std::string replacement);

// Takes out the spaces that splitting has put before English punctuation and endings.
std::string cleaned_up(std::string text);

}  // namespace rush::text
