#include "inputs/text_input.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <vector>

#include "common/failure.h"
#include "common/text.h"

namespace rushlight::cli {
namespace {

// In the order in which Transformers' models take them.
constexpr std::array kTokenInputs = {"input_ids", "attention_mask", "token_type_ids",
                                     "position_ids"};

// One for each of those, or null. Unless the ids have their name, inputs with other names take the
// first three that are left, in order.
std::vector<Input*> inputs_for_tokens(Feed& feed) {
  std::vector<Input*> inputs;
  for (const char* name : kTokenInputs) {
    Input* input = feed.find(name);
    inputs.push_back(input != nullptr && !input->value ? input : nullptr);
  }
  for (Input& input : feed.inputs) {
    const Signature& declared = input.declared;
    const auto open = std::find(inputs.begin(), inputs.end() - 1, nullptr);
    if (feed.find(kTokenInputs[0]) == nullptr && open != inputs.end() - 1 && !input.value &&
        declared.is_needed() && declared.is_tensor() && !is_floating(declared.dtype) &&
        std::ranges::count(inputs, &input) == 0)
      *open = &input;
  }
  if (inputs[0] == nullptr) {
    fail(
        "no input is left for the text's ids. The model's inputs are {}, and none that is free "
        "takes integers. Give one text, or a pair.",
        feed.names());
  }
  return inputs;
}

text::Encoding encode_for(const text::Tokenizer& tokenizer, std::span<const std::string> texts,
                          const Signature& ids) {
  const auto encode = [&](const text::EncodeOptions& how) {
    return texts.size() == 2 ? tokenizer.encode_pair(texts[0], texts[1], how)
                             : tokenizer.encode(texts[0], how);
  };
  const int64_t fixed = ids.has_shape && !ids.traced && !ids.shape.empty() ? ids.shape.back() : -1;
  const int64_t room = fixed > 0 ? fixed : tokenizer.info().max_length;
  text::Encoding whole = encode({});
  const auto count = static_cast<int64_t>(whole.ids().element_count());
  if (count == 0) fail("the text has no tokens. Give some words.");
  if (room > 0 && count > room)
    warn(fmt::format("the model takes {} tokens, so the rest of the text's {} is left out.", room,
                     count));
  if (fixed <= 0 && (room == 0 || count <= room)) return whole;
  return encode(
      {.truncation = RUSH_TRUNCATE_LONGEST_FIRST, .max_length = room, .pad_to_max_length = true});
}

Value positions_of(const Value& mask) {
  const Value positions = mask.converted(RUSH_INT64);
  for (int64_t next = 0; int64_t& place : positions.elements<int64_t>())
    place = place != 0 ? next++ : 0;
  return positions;
}

}  // namespace

text::Tokenizer load_tokenizer(const std::string& path, const std::string& mecab_dictionary) {
  text::Tokenizer tokenizer =
      text::Tokenizer::from_pretrained(path, {.mecab_dictionary = mecab_dictionary});
  const Value roles = tokenizer.special_tokens();
  nlohmann::json settings;
  for (size_t i = 0; i < roles.item_count(); ++i) {
    const Value role = roles.key(i);
    const Value token = roles.item(i);
    if (role.as_string() == "pad_token") return tokenizer;
    if (role.as_string() == "eos_token") settings["pad_token"] = std::string(token.as_string());
  }
  return settings.is_null()
             ? tokenizer
             : text::Tokenizer::from_pretrained(path, {settings.dump(), mecab_dictionary});
}

void feed_text(Feed& feed, std::span<const std::string> texts) {
  feed.has_text = true;
  const std::vector<Input*> inputs = inputs_for_tokens(feed);
  const text::Encoding encoding = encode_for(*feed.tokenizer, texts, inputs[0]->declared);
  std::vector<std::string> given;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    const Signature& declared = inputs[i]->declared;
    const Value row = i == 3 ? positions_of(encoding.attention_mask())
                             : encoding.tensors.find(kTokenInputs.at(i));
    const Dims shape = row.shape().last(declared.has_shape && declared.shape.size() == 1 ? 1 : 2);
    inputs[i]->value =
        Value::wrap(row.elements<int64_t>().data(), shape)
            .converted(declared.dtype == RUSH_DTYPE_UNKNOWN ? RUSH_INT64 : declared.dtype);
    given.push_back(fmt::format("{} -> {}", kTokenInputs.at(i), quote(declared.name)));
  }
  if (feed.quiet) return;
  note(fmt::format("the text: {}; {}", format_count(encoding.ids().element_count(), "token"),
                   join(given)));
}

}  // namespace rushlight::cli
