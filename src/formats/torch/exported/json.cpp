#include "formats/torch/exported/json.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace rush::torch::exported {
namespace {

struct NonFinite {
  std::string_view word;
  double number;
};

constexpr NonFinite kNonFinite[] = {
    {"Infinity", std::numeric_limits<double>::infinity()},
    {"-Infinity", -std::numeric_limits<double>::infinity()},
    {"NaN", std::numeric_limits<double>::quiet_NaN()},
};

// Where the string that opens at `start` ends.
size_t end_of_string(std::string_view text, size_t start) {
  size_t place = start + 1;
  while (place < text.size() && text[place] != '"') place += text[place] == '\\' ? 2 : 1;
  return std::min(place + 1, text.size());
}

std::string quote_non_finite(std::string_view text) {
  std::string quoted;
  size_t copied = 0;
  for (size_t place = 0; place < text.size();) {
    const char letter = text[place];
    size_t next = letter == '"' ? end_of_string(text, place) : place + 1;
    if (letter == 'I' || letter == 'N' || letter == '-') {
      for (const auto& [word, number] : kNonFinite) {
        if (!text.substr(place).starts_with(word)) continue;
        quoted.append(text, copied, place - copied).append("\"").append(word).append("\"");
        copied = next = place + word.size();
      }
    }
    place = next;
  }
  return quoted.append(text, copied);
}

}  // namespace

// The library parses and destroys without recursion. Copying or printing a value would recurse.
JsonDocument::JsonDocument(std::string_view text) {
  try {
    root_ = std::make_shared<const nlohmann::json>(nlohmann::json::parse(quote_non_finite(text)));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();
    fail(ErrorKind::kDamaged, "the JSON is not valid: {}",
         printable(reason.substr(reason.find(' ') + 1)));
  }
}

void Json::require(bool holds, std::string_view what) const {
  if (!holds) {
    fail(ErrorKind::kDamaged, "{} holds a JSON {} where {} belongs.", quote(name_),
         value_->type_name(), what);
  }
}

Json Json::operator[](std::string_view field) const {
  const std::optional<Json> found = find(field);
  if (!found) fail(ErrorKind::kDamaged, "{} lacks {}.", quote(name_), quote(field));
  return *found;
}

std::optional<Json> Json::find(std::string_view field) const {
  require(is_object(), "an object");
  const auto& object = value_->get_ref<const nlohmann::json::object_t&>();
  const auto found = object.find(field);
  if (found == object.end() || found->second.is_null()) return std::nullopt;
  return Json(found->second, found->first);
}

std::vector<Json> Json::fields() const {
  require(is_object(), "an object");
  std::vector<Json> all;
  for (const auto& [field, value] : value_->get_ref<const nlohmann::json::object_t&>())
    all.push_back({value, field});
  return all;
}

Json Json::choice() const {
  require(is_object() && value_->size() == 1, "an object of one field");
  const auto& [field, value] = *value_->get_ref<const nlohmann::json::object_t&>().begin();
  return {value, field};
}

std::vector<Json> Json::items() const {
  require(is_list(), "a list");
  std::vector<Json> all;
  all.reserve(value_->size());
  for (const auto& item : value_->get_ref<const nlohmann::json::array_t&>())
    all.push_back({item, name_});
  return all;
}

bool Json::is_text() const { return value_->is_string(); }
bool Json::is_list() const { return value_->is_array(); }
bool Json::is_object() const { return value_->is_object(); }

const std::string& Json::text() const {
  require(is_text(), "a string");
  return value_->get_ref<const std::string&>();
}

int64_t Json::integer() const {
  require(value_->is_number_integer(), "an integer");
  const auto number = value_->get<int64_t>();
  if (value_->is_number_unsigned() && number < 0)
    fail(ErrorKind::kUnsupported, "an integer of 2^63 or more");
  return number;
}

double Json::real() const {
  for (const auto& [word, number] : kNonFinite) {
    if (is_text() && text() == word) return number;
  }
  require(value_->is_number(), "a number");
  return value_->get<double>();
}

bool Json::flag() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::optional<IValue> Json::scalar() const {
  if (value_->is_null()) return IValue();
  if (value_->is_boolean()) return flag();
  if (value_->is_number_integer()) return integer();
  if (value_->is_number()) return real();
  if (is_text()) return text();
  return std::nullopt;
}

}  // namespace rush::torch::exported
