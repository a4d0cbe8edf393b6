#include "formats/torch/exported/file_node.h"

#include <algorithm>

#include "base/error.h"
#include "formats/torch/exported/scope.h"
#include "formats/torch/exported/stack_trace.h"
#include "formats/torch/exported/targets.h"

namespace rush::torch::exported {
namespace {

NamedArgument read_named_argument(const Json& input) {
  using enum NamedArgument::Passed;
  const std::string& name = input["name"].text();
  const std::optional<Json> kind = input.find("kind");
  const int64_t number = kind ? kind->integer() : 0;
  if (name.empty() || number == 1) return {name, input["arg"], kByPosition};
  return {name, input["arg"], number == 2 ? kByKeyword : kUnknown};
}

}  // namespace

const Json& FileNode::argument(size_t index) const {
  if (index >= arguments.size()) fail(ErrorKind::kDamaged, "it has too few arguments.");
  return arguments[index].value;
}

FileNode read_file_node(const Json& json) {
  FileNode node{.target = json["target"].text(), .results = leaf_names(json["outputs"].items())};
  for (const Json& input : json["inputs"].items())
    node.arguments.push_back(read_named_argument(input));
  node.origin.operation = printable(operator_name(node.target));
  if (const std::optional<Json> name = json.find("name")) {
    node.origin.name = printable(name->text());
  } else {
    const bool named = !node.results.empty() && node.results[0];
    node.origin.name = named ? printable(*node.results[0]) : node.origin.operation;
  }
  if (const std::optional<Json> trace = json["metadata"].find("stack_trace"))
    node.origin.source = source_line(trace->text());
  return node;
}

// Older files name every argument, and do not say how it was passed. Overloads that
// share a row may differ in their parameters' names, so those that no row knows go by position.
size_t count_positional(const FileNode& node, const Operator& op) {
  using enum NamedArgument::Passed;
  if (!node.target.starts_with("torch.ops.")) return node.arguments.size();
  size_t count = 0;
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    const auto& [name, value, passed] = node.arguments[i];
    if (passed == kByKeyword || (passed == kUnknown && name == "out")) break;
    if (passed == kByPosition || i == 0 || !op.has_parameter(name)) count = i + 1;
  }
  return count;
}

bool is_in_training_mode(const FileNode& node) {
  const auto find = [&](std::string_view name, std::string_view kind) -> std::optional<Json> {
    const auto found = std::ranges::find(node.arguments, name, &NamedArgument::name);
    return found == node.arguments.end() ? std::nullopt : found->value.find(kind);
  };
  const auto is_set = [&](std::string_view name) {
    const std::optional<Json> flag = find(name, "as_bool");
    return flag && flag->flag();
  };
  const auto is_positive = [&](std::string_view name) {
    const std::optional<Json> rate = find(name, "as_float");
    return rate && rate->real() > 0;
  };
  // A norm that keeps no statistics is "training" in either mode.
  if (is_set("training") && find("running_mean", "as_tensor")) return true;
  return is_set("train") && (is_positive("p") || is_positive("dropout"));
}

}  // namespace rush::torch::exported
