#include "text/json_labels.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "text/text_file.h"

namespace rush::text {
namespace {

using Json = nlohmann::json;

constexpr int64_t kHighestIndex = 10'000'000;

[[noreturn]] void fail_at(std::string_view key) {
  fail(
      ErrorKind::kDamaged,
      R"(entry {} is not a class. Give a list of names, or a map such as {{"0": "cat", "1": "dog"}}.)",
      quote(key));
}

// Keras and others give ["n01440764", "tench"].
std::string name_in(const Json& entry, std::string_view key) {
  const Json& name = entry.is_array() && !entry.empty() ? entry.back() : entry;
  if (name.is_string()) return name.get<std::string>();
  if (name.is_number_integer()) return std::to_string(name.get<int64_t>());
  fail_at(key);
}

std::vector<std::string> names_in_map(const Json& map) {
  std::vector<std::string> names;
  for (const auto& [key, entry] : map.items()) {
    const bool reversed = entry.is_number_integer();
    const int64_t index = reversed ? entry.get<int64_t>() : whole_number_in(key).value_or(-1);
    if (index < 0 || index > kHighestIndex) fail_at(key);
    const auto place = static_cast<size_t>(index);
    if (place >= names.size()) names.resize(place + 1);
    names[place] = reversed ? key : name_in(entry, key);
  }
  return names;
}

}  // namespace

std::optional<std::vector<std::string>> parse_json_labels(std::string_view text) {
  const Json file =
      Json::parse(text, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (!file.is_structured()) return std::nullopt;
  const Json* classes = &file;
  for (const char* key : {"id2label", "label_names", "labels", "classes", "names"}) {
    if (classes == &file && file.contains(key) && file[key].is_structured()) classes = &file[key];
  }
  if (classes->is_object()) return names_in_map(*classes);
  std::vector<std::string> names;
  for (const Json& entry : *classes) {
    names.push_back(name_in(entry, std::to_string(names.size())));
  }
  return names;
}

}  // namespace rush::text
