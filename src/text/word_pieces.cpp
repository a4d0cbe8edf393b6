#include "base/error.h"
#include "text/characters.h"
#include "text/word_models.h"

namespace rush::text {

int32_t required_unknown(int32_t id) {
  if (id != kNone) return id;
  fail(ErrorKind::kBadInput,
       "the text has something that the vocabulary lacks, and that has no token for the unknown. "
       "Add its unk_token to the vocabulary.");
}

bool append_bytes(std::u32string_view word, Span span, std::span<const int32_t> byte_ids,
                  std::vector<Piece>& pieces) {
  if (byte_ids.empty()) return false;
  const size_t before = pieces.size();
  for (const char byte : encode_utf8(word.substr(span.begin, span.size()))) {
    pieces.push_back({byte_ids[static_cast<unsigned char>(byte)], span});
    if (pieces.back().id != kNone) continue;
    pieces.resize(before);
    return false;
  }
  return true;
}

WordModel whole_words(const SharedVocabulary& vocabulary, int32_t unknown) {
  return [=](std::u32string_view word, std::vector<Piece>& pieces) {
    const int32_t id = vocabulary->id_of(encode_utf8(word));
    pieces.push_back(
        {id != kNone ? id : required_unknown(unknown), {0, static_cast<uint32_t>(word.size())}});
  };
}

WordModel word_pieces(const Vocabulary& vocabulary, int32_t unknown, std::u32string_view prefix,
                      size_t longest_word) {
  Trie trie;
  for (const auto& [token, id] : vocabulary.ids()) trie.set(decode_utf8(token), id);
  const int32_t within = trie.node_of(prefix);
  return [trie = std::move(trie), within, unknown, longest_word](std::u32string_view word,
                                                                 std::vector<Piece>& pieces) {
    const size_t before = pieces.size();
    uint32_t at = 0;
    while (at < word.size() && word.size() <= longest_word) {
      const auto [length, id] =
          trie.longest_prefix(word.substr(at), at == 0 ? Trie::kRoot : within);
      if (length == 0) break;
      pieces.push_back({id, {at, at + length}});
      at += length;
    }
    if (at == word.size()) return;
    pieces.resize(before);
    pieces.push_back({required_unknown(unknown), {0, static_cast<uint32_t>(word.size())}});
  };
}

}  // namespace rush::text
