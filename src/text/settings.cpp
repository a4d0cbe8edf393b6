#include "text/settings.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "text/characters.h"

namespace rush::text {

Settings Settings::parse(std::string_view text) {
  // Copies and merges recurse.
  constexpr int kDeepest = 64;
  int depth = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char next = text[i];
    if (next == '\\') ++i;
    if (next == '"') is_quoted = !is_quoted;
    if (!is_quoted && (next == ']' || next == '}')) --depth;
    if (!is_quoted && (next == '[' || next == '{') && ++depth > kDeepest)
      fail(ErrorKind::kLimit, "its JSON nests more than {} deep. Save it again.", kDeepest);
  }
  try {
    return {std::make_shared<const nlohmann::json>(nlohmann::json::parse(text)), "the file"};
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();
    fail(ErrorKind::kDamaged, "it is not valid JSON ({}). Copy or download it again.",
         printable(reason.substr(reason.find(' ') + 1)));
  }
}

Settings Settings::overridden_by(const Settings& other) const {
  auto both = std::make_shared<nlohmann::json>(nlohmann::json::object());
  for (const Settings* side : {this, &other}) {
    side->for_entries(
        [&](const std::string& key, const Settings& value) { (*both)[key] = *value.value_; });
  }
  return {std::move(both), name_};
}

Settings::operator bool() const { return value_ && !value_->is_null(); }
bool Settings::is_text() const { return value_ && value_->is_string(); }
bool Settings::is_list() const { return value_ && value_->is_array(); }
bool Settings::is_object() const { return value_ && value_->is_object(); }

void Settings::expect(bool is_right, const char* kind) const {
  if (is_right) return;
  fail(ErrorKind::kDamaged, "{} is {}, but must be {}. Save the tokenizer again.", quote(name_),
       *this ? printable(value_->dump().substr(0, 40)) : "missing", kind);
}

Settings Settings::operator[](std::string_view key) const {
  if (!*this) return {nullptr, key};
  expect_object();
  const auto found = value_->find(std::string(key));
  return found != value_->end() ? part(*found, key) : Settings(nullptr, key);
}

std::vector<Settings> Settings::items() const {
  std::vector<Settings> items;
  if (!*this) return items;
  expect(is_list(), "a list");
  items.reserve(value_->size());
  for (const nlohmann::json& item : *value_) items.push_back(part(item, name_));
  return items;
}

Settings Settings::item(size_t index) const {
  expect(is_list() && index < value_->size(), index == 0 ? "a list with an item" : "a longer list");
  return part((*value_)[index], name_);
}

void Settings::for_entries(
    const std::function<void(const std::string&, const Settings&)>& visit) const {
  if (!*this) return;
  expect_object();
  for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>())
    visit(key, part(value, key));
}

const std::string& Settings::text() const {
  expect(is_text(), "a string");
  return value_->get_ref<const std::string&>();
}

std::u32string Settings::codes() const { return decode_utf8(text()); }

double Settings::number() const {
  expect(*this && value_->is_number(), "a number");
  return value_->get<double>();
}

int32_t Settings::count() const {
  const double value = number();
  expect(value_->is_number_integer() && value >= 0 && value <= std::numeric_limits<int32_t>::max(),
         "a whole number from 0");
  return static_cast<int32_t>(value);
}

bool Settings::flag_or(bool usual) const {
  if (!*this) return usual;
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::vector<Settings> Settings::steps(std::string_view key) const {
  if (!*this) return {};
  if (type() != "Sequence") return {*this};
  std::vector<Settings> all;
  for (const Settings& item : (*this)[key].items()) {
    for (Settings& step : item.steps(key)) all.push_back(std::move(step));
  }
  return all;
}

void Settings::refuse(std::string_view kind) const {
  fail(ErrorKind::kUnsupported,
       "{} {} is not supported. Tokenize with Transformers, or do without it.", kind,
       quote(is_text() ? text() : type()));
}

std::string json_text(std::string_view text) { return nlohmann::json(text).dump(); }

}  // namespace rush::text
