#include "inputs/feed.h"

#include "common/failure.h"
#include "common/text.h"

namespace rushlight::cli {

Feed::Feed(const Model& model) {
  for (const Port& port : model.inputs()) inputs.push_back({signature_of(port), {}});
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

Input& Feed::claim_next(std::string_view argument) {
  for (Input& input : inputs) {
    if (!input.value) return input;
  }
  fail(
      "{}: no input is left for it, as the model takes {} ({}). Give one file for each input, and "
      "name a file to write with -o.",
      printable(argument), format_count(inputs.size(), "input"), names());
}

void Feed::bind(Session& session) const {
  std::vector<std::string> missing;
  for (const Input& input : inputs) {
    if (input.value) {
      session.bind_input(input.declared.name, input.value);
    } else if (input.declared.optional) {
      session.bind_input(input.declared.name, Value::none());
    } else {
      missing.push_back(
          fmt::format("{} ({})", quote(input.declared.name), format_type(input.declared)));
    }
  }
  if (!missing.empty()) {
    fail("nothing was given for input {}. Give a file for each input, in order or as NAME=FILE.",
         join(missing, " and "));
  }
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
