#include "inputs/feed.h"

#include <utility>

#include "common/failure.h"
#include "common/text.h"

namespace rushlight::cli {

Feed::Feed(std::span<const Signature> ports) {
  for (const Signature& port : ports) inputs.push_back({port, {}});
}

Input* Feed::find(std::string_view name) {
  for (Input& input : inputs) {
    if (input.declared.name == name) return &input;
  }
  return nullptr;
}

Input& Feed::claim(std::string_view name, std::string_view argument) {
  Input* input = find(name);
  if (input == nullptr) {
    fail("{}: the model has no input named {}. Its inputs are: {}.", printable(argument),
         quote(name), names());
  }
  if (input->value) {
    fail("{}: input {} is given twice. Give it once.", printable(argument), quote(name));
  }
  return *input;
}

Input* Feed::next() {
  for (Input& input : inputs) {
    if (!input.value) return &input;
  }
  return nullptr;
}

Input& Feed::claim_next(std::string_view argument) {
  if (Input* input = next()) return *input;
  fail(
      "{}: no input is left for it, as the model takes {} ({}). Give one file for each input, and "
      "name a file to write with -o.",
      printable(argument), format_count(inputs.size(), "input"), names());
}

Value Feed::by_name() const {
  std::vector<std::pair<Value, Value>> entries;
  std::vector<std::string> missing;
  bool takes_literals = false;
  for (const auto& [declared, value] : inputs) {
    if (!value && declared.is_needed()) {
      missing.push_back(fmt::format("{} ({})", quote(declared.name), format_type(declared)));
      takes_literals = takes_literals || !declared.type.empty();
    } else if (value || !declared.has_default) {
      entries.emplace_back(Value::from_string(declared.name), value ? value : Value::none());
    }
  }
  if (!missing.empty()) {
    fail("nothing was given for input {}. Give a file for each input, in order or as NAME=FILE{}.",
         join(missing, " and "),
         takes_literals ? R"(, or else a literal, as in rate=16000 or 'images=["a.png"]')" : "");
  }
  return Value::dict(entries);
}

std::vector<Signature> Feed::signatures() const {
  std::vector<Signature> result;
  for (const Input& input : inputs) {
    if (!input.value) continue;
    for (const auto& [name, tensor] : tensors_of(input.declared.name, input.value)) {
      result.push_back(signature_of(name, tensor));
    }
  }
  return result;
}

std::string Feed::names() const {
  std::vector<std::string> quoted;
  quoted.reserve(inputs.size());
  for (const Input& input : inputs) quoted.push_back(quote(input.declared.name));
  return quoted.empty() ? "none" : join(quoted);
}

}  // namespace rushlight::cli
