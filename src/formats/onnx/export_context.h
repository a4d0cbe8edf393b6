#pragma once

// What the files that write our operators as ONNX's share.

#include <span>
#include <string_view>
#include <typeinfo>

#include "base/error.h"
#include "formats/onnx/draft.h"

namespace rush::formats::onnx {

// One node that is being written. The last node that is added for it gives its outputs.
struct Exporting : NodeWriter {
  // Empty for an input that is absent.
  std::string_view input(size_t index) const { return index < inputs.size() ? inputs[index] : ""; }
  const TensorType& example(size_t index) const { return examples[node.inputs[index]]; }
  const TensorType& example_result() const { return examples[node.outputs[0]]; }
  // Writes the operator that takes the same inputs.
  void same(std::string_view op_type, Attributes attributes = {}) {
    add(op_type, inputs, std::move(attributes));
  }
  // For what is written from the examples' sizes.
  void require_fixed_sizes() const {
    if (has_free_sizes) fail(ErrorKind::kUnsupported, "with sizes that vary");
  }

  const Node& node;
  Names inputs;
  std::span<const TensorType> examples;
  bool has_free_sizes;
  Names& assumptions;  // bools that must all be true
};

// It throws kUnsupported, with a phrase such as "with antialiasing", for a form that ONNX lacks.
struct ExportRule {
  const std::type_info* type;
  void (*write)(Exporting&);
};

template <class Op, void (*Write)(Exporting&, const Op&)>
constexpr ExportRule export_rule() {
  return {&typeid(Op), [](Exporting& out) { Write(out, *out.node.as<Op>()); }};
}

std::span<const ExportRule> layer_exports();
std::span<const ExportRule> tensor_exports();

}  // namespace rush::formats::onnx
