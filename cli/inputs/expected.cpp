#include "inputs/expected.h"

#include <algorithm>

#include "common/failure.h"
#include "common/text.h"
#include "inputs/archive.h"

namespace rushlight::cli {

std::vector<Expected> read_expected(const std::string& path, const Model& model) {
  const std::vector<Port> ports = model.outputs();
  std::vector<Signature> outputs(ports.size());
  std::ranges::transform(ports, outputs.begin(), [](const Port& p) { return signature_of(p); });
  const Value arrays = Value::load(path);
  const std::vector<NamedValue> entries = arrays.kind() == RUSH_VALUE_DICT
                                              ? archive_entries(arrays, outputs)
                                              : std::vector<NamedValue>{{"arr_0", arrays}};
  if (entries.empty())
    fail("--expect {}: it holds no arrays. Save the outputs in it.", printable(path));

  std::vector<Expected> expected;
  for (const auto& [name, value] : entries) {
    size_t index = std::ranges::find(outputs, name, &Signature::name) - outputs.begin();
    const bool in_order = name == fmt::format("arr_{}", expected.size()) ||
                          (entries.size() == 1 && outputs.size() == 1);
    if (index == outputs.size() && in_order) index = expected.size();
    if (index >= outputs.size()) {
      fail(
          "--expect {}: it holds the array {}, but the outputs are {}. Save each array under its "
          "output's name; --value makes an output of a value inside the model.",
          printable(path), quote(name), format_names(ports));
    }
    expected.push_back({index, value});
  }
  return expected;
}

}  // namespace rushlight::cli
