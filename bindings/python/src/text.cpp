#include "rushlight/text.hpp"

#include "media.h"

namespace rushlight::python {
namespace {

using text::Tokenizer;

std::vector<std::string_view> views_of(const std::vector<nb::bytes>& texts) {
  return detail::collect(
      texts.size(), [&](size_t i) { return std::string_view(texts[i].c_str(), texts[i].size()); });
}

Tokenizer load_tokenizer(const nb::bytes& path, const nb::bytes& settings,
                         const nb::bytes& dictionary) {
  const text::TokenizerOptions how{settings.c_str(), dictionary.c_str()};
  return without_gil([&, name = path.c_str()] { return Tokenizer::from_pretrained(name, how); });
}

Tokenizer load_tokenizer_memory(const std::vector<std::pair<nb::bytes, nb::bytes>>& given,
                                const nb::bytes& settings, const nb::bytes& dictionary) {
  const text::TokenizerOptions how{settings.c_str(), dictionary.c_str()};
  const auto files = detail::collect(given.size(), [&](size_t i) {
    return text::TokenizerFile{given[i].first.c_str(), bytes_of(given[i].second)};
  });
  return without_gil([&] { return Tokenizer::from_memory(files, how); });
}

Value encode(const Tokenizer& tokenizer, const std::vector<nb::bytes>& texts,
             const std::vector<nb::bytes>& pairs, const nb::dict& given) {
  text::EncodeOptions how{.offset_unit = RUSH_OFFSET_CHARACTERS};
  const Fields read(given);
  read("add_special_tokens", how.add_special_tokens)("split_special_tokens",
                                                     how.split_special_tokens);
  read("truncation", how.truncation)("max_length", how.max_length);
  read("pad_to_max_length", how.pad_to_max_length)("pad_to_multiple_of", how.pad_to_multiple_of);
  read("padding_side", how.padding_side)("truncation_side", how.truncation_side);
  return without_gil([&, first = views_of(texts), second = views_of(pairs)] {
    return tokenizer.encode_batch(first, second, how).tensors;
  });
}

nb::tuple tokenizer_facts(const Tokenizer& tokenizer) {
  const rush_tokenizer_info info = tokenizer.info();
  return nb::make_tuple(info.id_count, info.vocabulary_size, info.max_length, info.pads_left != 0,
                        info.takes_token_types != 0, tokenizer.special_tokens());
}

}  // namespace

void define_text(nb::module_& module) {
  nb::class_<Tokenizer>(module, "Tokenizer")
      .def_static("load", load_tokenizer)
      .def_static("load_memory", load_tokenizer_memory)
      .def("facts", tokenizer_facts)
      .def("id_of",
           [](const Tokenizer& self, const nb::bytes& token) {
             return self.id_of({token.c_str(), token.size()});
           })
      .def("token_of",
           [](const Tokenizer& self, int64_t id) -> nb::object {
             const std::optional<std::string_view> token = self.token_of(id);
             return token ? nb::object(decode(*token)) : nb::none();
           })
      .def("encode", encode)
      .def(
          "decode",
          [](const Tokenizer& self, const Value& ids, bool skips, std::optional<bool> cleans) {
            return decode(self.decode(ids.elements<const int64_t>(), {skips, cleans}));
          },
          nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<text::TextStream>(module, "TextStream")
      .def(nb::init<const Tokenizer&, bool>())
      .def("push", [](text::TextStream& self, int64_t id) { return decode(self.push(id)); })
      .def("finish", [](text::TextStream& self) { return decode(self.finish()); });
  module.def("load_labels", [](const nb::bytes& path, size_t count) {
    return text::load_labels(path.c_str(), count);
  });
  module.def("decode_labels", [](const nb::bytes& file, size_t count) {
    return text::decode_labels(bytes_of(file), count);
  });
}

}  // namespace rushlight::python
