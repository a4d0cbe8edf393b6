#include "formats/onnx/origin.h"

#include "base/error.h"

namespace rush::formats::onnx {
namespace {

// The innermost frame of a Python traceback that is not PyTorch's own, as "model.py, line 12".
std::string source_line(std::string_view trace) {
  constexpr std::string_view kOpening = "File \"";
  std::string found;
  for (size_t at = trace.find(kOpening); at != std::string_view::npos; at = trace.find(kOpening)) {
    trace.remove_prefix(at + kOpening.size());
    const size_t closing = trace.find("\", line ");
    if (closing == std::string_view::npos) break;
    const std::string_view path = trace.substr(0, closing);
    if (path.find("/torch/") != std::string_view::npos ||
        path.find("\\torch\\") != std::string_view::npos)
      continue;
    const std::string_view line = trace.substr(closing + 1);
    found = printable(path.substr(path.find_last_of("/\\") + 1)) +
            printable(line.substr(0, line.find_first_of(",\n", 1)));
  }
  return found;
}

std::string operator_name(const NodeProto& node) {
  if (node.domain.empty()) return printable(node.op_type);
  return printable(node.domain) + "::" + printable(node.op_type);
}

}  // namespace

Origin origin_of(const NodeProto& node) {
  const std::string_view name =
      !node.name.empty() || node.outputs.empty() ? node.name : node.outputs[0];
  return {printable(name), operator_name(node), source_line(node.stack_trace)};
}

std::string place_of(const NodeProto& node) {
  const Origin origin = origin_of(node);
  return fmt::format("node \"{}\"{}", origin.name,
                     origin.source.empty() ? "" : " (" + origin.source + ")");
}

}  // namespace rush::formats::onnx
