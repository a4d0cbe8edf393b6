#include "text/load_tokenizer.h"

#include <algorithm>
#include <set>

#include "text/character_map.h"
#include "text/families.h"
#include "text/lexicon.h"
#include "text/own_steps.h"

namespace rush::text {
namespace {

// Transformers writes 1e30 for none.
constexpr double kLongestInput = 1e9;

// From the files alone, where no settings name one.
const Family* family_by_files(const TokenizerFiles& files) {
  if (files.has("source.spm")) return find_family("marian");
  if (files.has("vocab.txt")) return find_family("bert");
  if (!files.has("vocab.json")) {
    fail(ErrorKind::kNotFound,
         "there is no tokenizer.json, vocab.txt, vocab.json with merges.txt, or SentencePiece "
         "model. "
         "Give the folder that save_pretrained wrote.");
  }
  const Settings ids = files.json("vocab.json");
  if (ids["a</w>"]) return find_family("clip");
  return find_family(ids["<|startoftranscript|>"] ? "whisper" : ids["<mask>"] ? "roberta" : "gpt2");
}

// A family must not build its steps over another kind of vocabulary, as when a byte-level file
// names Llama's class.
bool fits_file(const Settings& steps, const Settings& whole) {
  const Settings model = whole["model"];
  return model_type_of(model) == steps["model"]["type"].text_or("") &&
         model["byte_fallback"].flag_or(false) == steps["model"]["byte_fallback"].flag_or(false);
}

class TokenizerLoader {
 public:
  TokenizerLoader(const TokenizerFiles& files, const TokenizerOptions& options)
      : files_(files), options_(options), whole_(files.json(TokenizerFiles::kWhole)) {
    const Settings saved = files.json("tokenizer_config.json");
    // An object that lists the added tokens makes the older files obsolete.
    config_ = saved["added_tokens_decoder"]
                  ? saved
                  : saved.overridden_by(files.json("special_tokens_map.json"));
    if (!options.settings.empty())
      config_ = at_place("the settings",
                         [&] { return config_.overridden_by(Settings::parse(options.settings)); });
    choose_family();
  }

  std::shared_ptr<const Tokenizer> load(bool is_target = false) const {
    auto tokenizer = std::make_shared<Tokenizer>();
    tokenizer->family = family_;
    std::vector<AddedToken> tokens = listed_tokens();
    take_special_tokens(*tokenizer, tokens);
    const std::vector<AddedToken> more = take_steps(*tokenizer, is_target);
    tokens.insert(tokens.end(), more.begin(), more.end());
    tokenizer->added = AddedTokens(tokens, *tokenizer->vocabulary, tokenizer->normalizer);
    tokenizer->around = token_template(*tokenizer);
    take_habits(*tokenizer);
    if (family_ == "MarianTokenizer" && !is_target) tokenizer->target = load(/*is_target=*/true);
    return tokenizer;
  }

 private:
  void choose_family() {
    const Settings model = files_.json("config.json");
    const std::string stated =
        config_["tokenizer_class"].text_or(model["tokenizer_class"].text_or(""));
    const std::string name = stated.empty() ? model["model_type"].text_or("") : stated;
    const Family* family = find_family(name == "llama" && !whole_ ? "LlamaTokenizer" : name);
    if (family == nullptr && !whole_) {
      if (!name.empty()) {
        fail(ErrorKind::kUnsupported,
             "tokenizer {} is not supported without a tokenizer.json. Save one with it.",
             quote(name));
      }
      if (files_.has(TokenizerFiles::kSentencePiece)) return;
      family = family_by_files(files_);
    }
    steps_ = whole_;
    if (family == nullptr) return;
    const Settings config = Settings::parse(family->defaults).overridden_by(config_);
    const Settings steps = Settings::parse(family->steps(config));
    const bool has_own_files =
        family->name == "MarianTokenizer" || family->name == "BertJapaneseTokenizer";
    if (whole_ && !has_own_files && !fits_file(steps, whole_)) return;
    if (has_own_files) whole_ = {};
    family_ = family->name;
    config_ = config;
    steps_ = steps;
  }

  std::vector<AddedToken> listed_tokens() const {
    std::vector<AddedToken> tokens;
    config_["added_tokens_decoder"].for_entries([&](const std::string& id, const Settings& token) {
      tokens.push_back(AddedToken::of(token, false));
      tokens.back().id =
          at_place("added_tokens_decoder", [&] { return Settings::parse(id).count(); });
    });
    for (const Settings& token : whole_["added_tokens"].items())
      tokens.push_back(AddedToken::of(token, false));
    if (config_["added_tokens_decoder"]) return tokens;
    files_.json("added_tokens.json")
        .for_entries([&](const std::string& content, const Settings& id) {
          tokens.push_back(
              {.content = content, .id = id.count(), .is_special = false, .is_normalized = true});
        });
    return tokens;
  }

  void take_special_tokens(Tokenizer& tokenizer, std::vector<AddedToken>& tokens) const {
    std::vector<AddedToken> special;
    const auto take_role = [&](const std::string& role, const Settings& value) {
      if (!role.ends_with("_token") || !(value.is_text() || value.is_object())) return;
      tokenizer.roles[role] = special.emplace_back(AddedToken::of(value, true)).content;
    };
    // In the order in which Transformers numbers those that the vocabulary lacks.
    for (const char* role : {"bos_token", "eos_token", "unk_token", "sep_token", "pad_token",
                             "cls_token", "mask_token"})
      take_role(role, config_[role]);
    config_.for_entries(take_role);
    for (const char* key : {"additional_special_tokens", "extra_special_tokens"}) {
      if (config_[key].is_object()) {
        config_[key].for_entries(take_role);
        continue;
      }
      for (const Settings& token : config_[key].items())
        special.push_back(AddedToken::of(token, true));
    }
    if (const Settings pad = whole_["padding"]["pad_token"])
      tokenizer.roles.emplace("pad_token", pad.text());
    std::set<std::string_view> names;
    for (const AddedToken& token : special) names.insert(token.content);
    for (AddedToken& token : tokens) {
      if (token.is_special || !names.contains(token.content)) continue;
      token.is_special = true;
      token.is_normalized = token.is_normalized && (whole_ || config_["added_tokens_decoder"]);
    }
    tokens.insert(tokens.end(), special.begin(), special.end());
  }

  // Returns the tokens that the vocabulary's file adds.
  std::vector<AddedToken> take_steps(Tokenizer& tokenizer, bool is_target) const {
    if (!steps_) return take_sentencepiece_steps(tokenizer, files_);
    if (family_ == "MarianTokenizer") {
      take_marian_steps(tokenizer, files_, config_, is_target);
      return {};
    }
    // The file's own steps are built even where the family has others, to refuse what is unknown.
    for (const Settings& steps : {whole_, steps_}) {
      tokenizer.normalizer = Normalizer(steps["normalizer"]);
      tokenizer.splitter = Splitter(steps["pre_tokenizer"]);
      tokenizer.decoder = Decoder(steps["decoder"]);
      tokenizer.around = TokenTemplate(steps["post_processor"]);
    }
    Lexicon lexicon =
        Lexicon::read(files_, whole_, model_type_of(steps_["model"]), family_, config_);
    tokenizer.vocabulary = lexicon.vocabulary;
    if (steps_["has_character_map"] && !lexicon.character_map.empty()) {
      tokenizer.normalizer = Normalizer([map = CharacterMap(lexicon.character_map)](
                                            AlignedText& text) { map.apply_by_graphemes(text); });
    }
    if (family_ == "BertJapaneseTokenizer")
      take_japanese_steps(tokenizer, config_, options_.mecab_dictionary);
    if (family_ == "CLIPTokenizer") tokenizer.decoder.add(joining_and_stripping("", "</w>", " "));
    if (family_ == "BertTokenizer") check_case_is_known(*lexicon.vocabulary);
    const auto unknown = tokenizer.roles.find("unk_token");
    tokenizer.model = lexicon.word_model(steps_["model"],
                                         unknown != tokenizer.roles.end() ? unknown->second : "");
    return std::move(lexicon.symbols);
  }

  // Transformers would lower the text for a cased vocabulary, and say nothing.
  void check_case_is_known(const Vocabulary& vocabulary) const {
    if (config_["do_lower_case"] || files_.has("tokenizer_config.json") ||
        vocabulary.id_of("##A") == kNone)
      return;
    fail(ErrorKind::kBadInput,
         "the vocabulary has capitals, and nothing says whether to lower the text. Add its "
         "tokenizer_config.json, or set do_lower_case.");
  }

  TokenTemplate token_template(const Tokenizer& tokenizer) const {
    const auto id_of = [&](std::string_view name) {
      const int32_t id =
          name.ends_with("_token") ? tokenizer.id_in_role(name) : tokenizer.id_of(name);
      if (id != kNone) return id;
      fail(ErrorKind::kBadInput,
           "the tokenizer has no {}. Check its settings; a language goes by its code.",
           quote(name));
    };
    if (steps_["single"]) {
      TokenTemplate result(steps_["single"].text(), steps_["pair"].text(), id_of);
      if (steps_["trims"].flag_or(false))
        result.trim_offsets(config_["add_prefix_space"].flag_or(false));
      return result;
    }
    // A tokenizer.json overrides the flags that were saved with it, but not the caller's.
    const Settings flags = !whole_                     ? config_
                           : options_.settings.empty() ? Settings()
                                                       : Settings::parse(options_.settings);
    if (whole_["post_processor"] && !flags["add_bos_token"] && !flags["add_eos_token"])
      return TokenTemplate(whole_["post_processor"]);
    const auto around = [&](std::string_view sequence, std::string_view type) {
      const auto token = [&](const std::string& role) {
        return flags["add_" + role].flag_or(false) && tokenizer.roles.contains(role)
                   ? role + std::string(type)
                   : "";
      };
      return fmt::format("{} {}{} {} ", token("bos_token"), sequence, type, token("eos_token"));
    };
    return {around("$A", ""), around("$A", "") + around("$B", ":1"), id_of};
  }

  void take_habits(Tokenizer& tokenizer) const {
    const auto is_left = [&](const char* key, const char* section) {
      return whole_[section]["direction"].text_or("") == "Left"
                 ? config_[key].text_or("left") == "left"
                 : config_[key].text_or("") == "left";
    };
    tokenizer.pads_left = is_left("padding_side", "padding");
    tokenizer.truncates_left = is_left("truncation_side", "truncation");
    const Settings longest = config_["model_max_length"] ? config_["model_max_length"]
                                                         : whole_["truncation"]["max_length"];
    if (longest && longest.number() >= 1 && longest.number() < kLongestInput)
      tokenizer.longest_input = static_cast<int64_t>(longest.number());
    const bool is_bert = family_.empty() ? whole_ && model_type_of(whole_["model"]) == "WordPiece"
                                         : family_ == "BertTokenizer";
    const std::vector<Settings> inputs = config_["model_input_names"].items();
    tokenizer.takes_types = inputs.empty()
                                ? is_bert
                                : std::ranges::count(inputs, "token_type_ids", &Settings::text) > 0;
    const bool merges = steps_ && model_type_of(steps_["model"]) == "BPE";
    tokenizer.cleans_up = config_["clean_up_tokenization_spaces"].flag_or(false) && !merges;
    if (const int32_t id = tokenizer.id_of("<|notimestamps|>");
        id != kNone && family_ == "WhisperTokenizer")
      tokenizer.first_time_stamp = id + 1;
    tokenizer.finds_special = !config_["split_special_tokens"].flag_or(false);
  }

  const TokenizerFiles& files_;
  const TokenizerOptions& options_;
  Settings whole_;
  Settings config_;
  // The family's, or else the file's; null for a SentencePiece model alone.
  Settings steps_;
  std::string family_;
};

}  // namespace

std::shared_ptr<const Tokenizer> load_tokenizer(const TokenizerFiles& files,
                                                const TokenizerOptions& options) {
  return TokenizerLoader(files, options).load();
}

}  // namespace rush::text
