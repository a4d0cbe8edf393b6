#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/mapped_file.h"
#include "text/vocabulary.h"

namespace rush::text {

// A tokenizer's files, by the names that Transformers gives them. Any SentencePiece model but a
// translator's is kSentencePiece.
class TokenizerFiles {
 public:
  static constexpr std::string_view kWhole = "tokenizer.json";
  static constexpr std::string_view kSentencePiece = "tokenizer.model";

  // From a folder, or from one file.
  static TokenizerFiles at(const std::string& path);
  // The bytes must outlast this. A name that Transformers does not use is ignored, and none has the
  // content tell.
  void add(std::string_view name, std::string_view bytes);

  bool has(std::string_view name) const { return files_.contains(name); }
  // Calls `read(bytes)`, and names the file in its errors. Throws if there is none.
  template <class Read>
  auto read(std::string_view name, const Read& read_bytes) const {
    const File& file = find(name);
    return at_place(file.name, [&] { return read_bytes(checked(file.bytes)); });
  }
  // Null if there is none.
  Settings json(std::string_view name) const;
  // Of such a file as vocab.json. Throws if there is none.
  std::shared_ptr<Vocabulary> vocabulary(std::string_view name) const;

 private:
  struct File {
    std::string name;  // as the caller knows it
    std::string_view bytes;
  };

  const File& find(std::string_view name) const;
  static std::string_view checked(std::string_view bytes);

  std::map<std::string, File, std::less<>> files_;
  std::vector<MappedFile> mappings_;
};

}  // namespace rush::text
