#include "text/decoding.h"

#include <algorithm>

#include "base/error.h"
#include "text/characters.h"

namespace rush::text {
namespace {

const std::string* shown_token(const Tokenizer& tokenizer, int64_t id, bool skips_special) {
  if (id < 0)
    fail(ErrorKind::kBadInput, "id {} is negative. Leave out those that stand for no token.", id);
  const AddedToken* added = tokenizer.added.with_id(id);
  if (tokenizer.first_time_stamp && id >= *tokenizer.first_time_stamp && added != nullptr &&
      added->content.starts_with("<|") && added->content.find('.') != std::string::npos)
    return nullptr;
  if (added == nullptr) return tokenizer.token_of(id);
  return skips_special && added->is_special ? nullptr : &added->decoded;
}

}  // namespace

std::string decode(const Tokenizer& tokenizer, std::span<const int64_t> ids, bool skips_special,
                   std::optional<bool> cleans_up) {
  const Tokenizer& side = tokenizer.output_side();
  // What came before, which Whisper takes as a hint, is skipped with its special token.
  if (skips_special && side.first_time_stamp && !ids.empty() &&
      ids[0] == side.id_of("<|startofprev|>"))
    ids = {std::ranges::find(ids, side.id_of("<|startoftranscript|>")), ids.end()};
  Decoder::Tokens tokens;
  for (const int64_t id : ids) {
    if (const std::string* token = shown_token(side, id, skips_special)) tokens.push_back(*token);
  }
  std::string text = mended_utf8(side.decoder.decode(std::move(tokens), /*is_stream=*/false));
  return cleans_up.value_or(side.cleans_up) ? cleaned_up(std::move(text)) : text;
}

const std::string& TextStream::push(int64_t id) {
  const Tokenizer& side = tokenizer_->output_side();
  if (const std::string* token = shown_token(side, id, skips_special_)) {
    context_.push_back(*token);
    const std::string text = side.decoder.decode(context_, /*is_stream=*/true);
    held_.append(text, std::min(context_size_, text.size()));
    // A token that gives nothing alone, such as a space, cannot stand for those before it.
    const size_t alone = side.decoder.decode({*token}, /*is_stream=*/true).size();
    if (alone > 0) context_ = {*token};
    context_size_ = alone > 0 ? alone : text.size();
  }
  const size_t whole = held_.size() - unfinished_tail(held_);
  given_ = mended_utf8(std::string_view(held_).substr(0, whole));
  held_.erase(0, whole);
  return given_;
}

const std::string& TextStream::finish() {
  given_ = mended_utf8(held_);
  held_.clear();
  context_.clear();
  context_size_ = 0;
  return given_;
}

}  // namespace rush::text
