// Tokenizers and labels, in C++20. text.h states each contract, and rushlight.hpp the conventions.
#ifndef RUSHLIGHT_TEXT_HPP
#define RUSHLIGHT_TEXT_HPP

#include <memory>
#include <optional>

#include "rushlight/text.h"
#include "rushlight/value.hpp"

namespace rushlight::text {

struct TokenizerOptions {
  std::string settings{};          // NOLINT(readability-redundant-member-init)
  std::string mecab_dictionary{};  // NOLINT(readability-redundant-member-init)

  // It borrows the strings.
  rush_tokenizer_options raw() const {
    return {sizeof(rush_tokenizer_options), settings.c_str(), mecab_dictionary.c_str()};
  }
};

struct TokenizerFile {
  CString name;  // may be empty
  std::span<const std::byte> bytes;
};

struct EncodeOptions {
  bool add_special_tokens = true;
  bool split_special_tokens = false;
  rush_truncation truncation = RUSH_TRUNCATE_NONE;
  int64_t max_length = 0;
  bool pad_to_max_length = false;
  int64_t pad_to_multiple_of = 0;
  rush_side padding_side = RUSH_SIDE_USUAL;
  rush_side truncation_side = RUSH_SIDE_USUAL;
  rush_offset_unit offset_unit = RUSH_OFFSET_BYTES;
};

// int64 tensors with a row for each text.
struct Encoding {
  Value ids() const { return tensors.find("input_ids"); }
  Value attention_mask() const { return tensors.find("attention_mask"); }
  Value token_type_ids() const { return tensors.find("token_type_ids"); }
  Value special_tokens_mask() const { return tensors.find("special_tokens_mask"); }
  Value offsets() const { return tensors.find("offset_mapping"); }
  Value word_ids() const { return tensors.find("word_ids"); }
  Value sequence_ids() const { return tensors.find("sequence_ids"); }

  Value tensors;  // a dict, by the names that Transformers' models give their inputs
};

struct DecodeOptions {
  bool skip_special_tokens = false;
  std::optional<bool> clean_up_spaces = std::nullopt;
};

// Copies share it, and threads may.
class Tokenizer {
 public:
  static Tokenizer from_pretrained(CString path, const TokenizerOptions& how = {}) {
    const rush_tokenizer_options raw = how.raw();
    return Tokenizer(detail::receive<rush_tokenizer*>(rush_tokenizer_load, path.c_str(), &raw));
  }
  static Tokenizer from_memory(const std::vector<TokenizerFile>& files,
                               const TokenizerOptions& how = {}) {
    const rush_tokenizer_options raw = how.raw();
    const auto held = detail::collect(files.size(), [&](size_t i) {
      return rush_tokenizer_file{files[i].name.c_str(), files[i].bytes.data(),
                                 files[i].bytes.size()};
    });
    return Tokenizer(detail::receive<rush_tokenizer*>(rush_tokenizer_load_memory, held.data(),
                                                      held.size(), &raw));
  }

  rush_tokenizer* get() const noexcept { return handle_.get(); }
  rush_tokenizer_info info() const {
    return detail::query<rush_tokenizer_info>(rush_tokenizer_get_info, get());
  }
  Value special_tokens() const {
    return detail::receive_value(rush_tokenizer_get_special_tokens, get());
  }
  std::optional<int64_t> id_of(std::string_view token) const {
    const auto id =
        detail::receive<int64_t>(rush_tokenizer_find_id, get(), token.data(), token.size());
    return id >= 0 ? std::optional(id) : std::nullopt;
  }
  // It lives as long as the tokenizer.
  std::optional<std::string_view> token_of(int64_t id) const {
    const auto [data, size] = detail::receive<rush_string>(rush_tokenizer_find_token, get(), id);
    return data != nullptr ? std::optional(std::string_view(data, size)) : std::nullopt;
  }

  Encoding encode(std::string_view text, const EncodeOptions& how = {}) const {
    return encode_batch({text}, {}, how);
  }
  Encoding encode_pair(std::string_view first, std::string_view second,
                       const EncodeOptions& how = {}) const {
    return encode_batch({first}, {second}, how);
  }
  // `pairs` is empty, or has a second text for each.
  Encoding encode_batch(const std::vector<std::string_view>& texts,
                        const std::vector<std::string_view>& pairs = {},
                        const EncodeOptions& how = {}) const {
    if (!pairs.empty() && pairs.size() != texts.size())
      throw Error(RUSH_BAD_INPUT,
                  "the texts and their pairs differ in number. Give a pair for each.");
    const auto strings = [](const std::vector<std::string_view>& views) {
      return detail::collect(
          views.size(), [&](size_t i) { return rush_string{views[i].data(), views[i].size()}; });
    };
    auto raw = detail::sized<rush_encode_options>();
    raw.no_special_tokens = how.add_special_tokens ? 0 : 1;
    raw.split_special_tokens = how.split_special_tokens ? 1 : 0;
    raw.truncation = how.truncation;
    raw.max_length = how.max_length;
    raw.pad_to_max_length = how.pad_to_max_length ? 1 : 0;
    raw.pad_to_multiple_of = how.pad_to_multiple_of;
    raw.padding_side = how.padding_side;
    raw.truncation_side = how.truncation_side;
    raw.offset_unit = how.offset_unit;
    return {detail::receive_value(rush_tokenizer_encode, get(), strings(texts).data(),
                                  pairs.empty() ? nullptr : strings(pairs).data(), texts.size(),
                                  &raw)};
  }

  std::string decode(std::span<const int64_t> ids, const DecodeOptions& how = {}) const {
    rush_decode_options raw{sizeof(raw), how.skip_special_tokens ? 1 : 0, 0};
    if (how.clean_up_spaces) raw.clean_up_spaces = *how.clean_up_spaces ? 1 : -1;
    const Value text =
        detail::receive_value(rush_tokenizer_decode, get(), ids.data(), ids.size(), &raw);
    return std::string(text.as_string());
  }

 private:
  explicit Tokenizer(rush_tokenizer* handle) : handle_(handle, rush_tokenizer_release) {}

  std::shared_ptr<rush_tokenizer> handle_;
};

// What its calls return lasts until the next.
class TextStream {
 public:
  explicit TextStream(const Tokenizer& tokenizer, bool skip_special_tokens = false)
      : handle_(detail::receive<rush_text_stream*>(rush_text_stream_create, tokenizer.get(),
                                                   skip_special_tokens)) {}

  std::string_view push(int64_t id) {
    const auto [data, size] =
        detail::receive<rush_string>(rush_text_stream_push, handle_.get(), id);
    return {data, size};
  }
  std::string_view finish() {
    const auto [data, size] = detail::receive<rush_string>(rush_text_stream_finish, handle_.get());
    return {data, size};
  }

 private:
  std::unique_ptr<rush_text_stream, detail::Release<rush_text_stream_release>> handle_;
};

inline std::vector<std::string> load_labels(CString path, size_t class_count = 0) {
  return detail::strings_in(detail::receive_value(rush_labels_load, path.c_str(), class_count));
}
inline std::vector<std::string> decode_labels(std::span<const std::byte> file,
                                              size_t class_count = 0) {
  return detail::strings_in(
      detail::receive_value(rush_labels_decode, file.data(), file.size(), class_count));
}
inline std::string decode_file(std::span<const std::byte> file) {
  const Value text = detail::receive_value(rush_text_decode_file, file.data(), file.size());
  return std::string(text.as_string());
}

}  // namespace rushlight::text

#endif
