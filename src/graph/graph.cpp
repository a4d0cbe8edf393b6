#include "graph/graph.h"

#include <utility>

#include "base/error.h"

namespace rush {

std::string ValueType::describe() const {
  return fmt::format("{} {} of {}", optional ? "an optional" : "a",
                     sequence ? "sequence" : "tensor", dtype_name(dtype));
}

std::string Origin::describe() const {
  const std::string what =
      source.empty() ? operation : fmt::format("{}, from {}", operation, source);
  return fmt::format("node \"{}\" ({})", name, what);
}

void Node::set_input(size_t index, ValueId value) {
  if (index >= inputs.size()) inputs.resize(index + 1, kAbsent);
  inputs[index] = value;
}

std::string Port::shape_text() const {
  std::string text = "[";
  for (size_t i = 0; i < shape.size(); ++i) {
    if (i > 0) text += ',';
    if (shape[i] != kFree) {
      text += std::to_string(shape[i]);
    } else {
      text += dim_names[i].empty() ? "?" : printable(dim_names[i]);
    }
  }
  return text + ']';
}

ValueId Graph::add_value(const ValueType& type) {
  values.push_back({type});
  return static_cast<ValueId>(values.size() - 1);
}

ValueId Graph::add_constant(Tensor tensor) {
  const ValueId value = add_value(tensor.dtype);
  values[value].constant = std::move(tensor);
  return value;
}

const Tensor* Graph::constant(ValueId value) const {
  if (value == kAbsent) return nullptr;
  const std::optional<Tensor>& tensor = values[value].constant;
  return tensor ? &*tensor : nullptr;
}

std::vector<int> Graph::count_uses() const {
  std::vector<int> uses(values.size(), 0);
  for_each_block(body, [&](const Block& block) {
    for (const Node& node : block.nodes) {
      for (const ValueId input : node.inputs) {
        if (input != kAbsent) ++uses[input];
      }
    }
    for (const ValueId result : block.results) ++uses[result];
  });
  return uses;
}

}  // namespace rush
