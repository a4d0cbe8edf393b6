#include "inputs/expected.h"

#include <algorithm>

#include "common/failure.h"
#include "common/text.h"
#include "inputs/archive.h"

namespace rushlight::cli {

std::vector<Expected> pair_expected(const std::string& path, const Value& arrays,
                                    const Model& model, const std::vector<Value>& made) {
  std::vector<NamedValue> outputs;
  std::vector<Signature> sequences;
  for (size_t index = 0; index < model.info().output_count; ++index) {
    const Signature port = signature_of(model.output(index));
    if (port.type.empty()) {
      outputs.push_back({port.name, made[index]});
      if (port.sequence) sequences.push_back(port);
      continue;
    }
    for (const auto& [name, tensor] : tensors_of(port.name, made[index]))
      outputs.push_back({name, tensor});
  }
  const std::vector<NamedValue> entries = arrays.kind() == RUSH_VALUE_DICT
                                              ? archive_entries(arrays, sequences)
                                              : std::vector<NamedValue>{{"arr_0", arrays}};
  if (entries.empty())
    fail("--expect {}: it holds no arrays. Save the outputs in it.", printable(path));

  std::vector<Expected> expected;
  for (const auto& [name, value] : entries) {
    size_t index = std::ranges::find(outputs, name, &NamedValue::name) - outputs.begin();
    const bool in_order = name == fmt::format("arr_{}", expected.size()) ||
                          (entries.size() == 1 && outputs.size() == 1);
    if (index == outputs.size() && in_order) index = expected.size();
    if (index >= outputs.size()) {
      std::vector<std::string> names;
      names.reserve(outputs.size());
      for (const NamedValue& output : outputs) names.push_back(quote(output.name));
      fail(
          "--expect {}: it holds the array {}, but the outputs are {}. Save each array under its "
          "output's name; --value makes an output of a value inside an ONNX model.",
          printable(path), quote(name), names.empty() ? "none" : join(names));
    }
    expected.push_back({outputs[index].name, outputs[index].value, value});
  }
  return expected;
}

}  // namespace rushlight::cli
