#include "formats/onnx/export.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "formats/onnx/export_context.h"
#include "formats/onnx/prune.h"
#include "formats/unsupported_list.h"

namespace rush::formats::onnx {
namespace {

// The first with Gelu.
constexpr int64_t kExportedOpset = 20;

const ExportRule* find_export_rule(const Operation& operation) {
  for (const auto rules : {layer_exports(), tensor_exports()}) {
    for (const ExportRule& rule : rules) {
      if (*rule.type == typeid(operation)) return &rule;
    }
  }
  return nullptr;
}

bool has_free_axis(const Port& port) { return std::ranges::count(port.shape, Port::kFree) > 0; }

class GraphExporter {
 public:
  GraphExporter(const Graph& graph, std::span<const TensorType> examples)
      : graph_(graph), examples_(examples), names_(graph.values.size()) {}

  Draft write() && {
    GraphProto& proto = draft_.model.graph;
    draft_.model.producer = "rushlight";
    for (const Port& port : graph_.inputs) proto.inputs.push_back(declare(port));
    for (const Port& port : graph_.outputs) proto.outputs.push_back(declare(port));
    for (size_t i = 0; i < proto.inputs.size(); ++i)
      names_[graph_.arguments[i]] = proto.inputs[i].name;
    for (const Node& node : graph_.body.nodes) add(node);
    unwritable_.throw_if_any("the model uses operators that cannot be written as ONNX",
                             "Export it with rushlight.export or torch.onnx.export to an .onnx "
                             "file, and quantise that.");
    add_outputs();
    prune(proto, UnusedInputs::kKeep);
    return std::move(draft_);
  }

 private:
  ValueProto declare(const Port& port) {
    ValueProto value{draft_.fresh_name(port.name), {.data_type = static_cast<int64_t>(port.dtype)}};
    auto& shape = value.type.shape.emplace();
    for (size_t axis = 0; axis < port.shape.size(); ++axis) {
      std::string_view name;
      if (axis < port.dim_names.size() && !port.dim_names[axis].empty()) {
        std::string_view& known = dim_names_[port.dim_names[axis]];
        name = known = known.empty() ? draft_.fresh_name(port.dim_names[axis]) : known;
      }
      shape.push_back({port.shape[axis], name});
    }
    return value;
  }

  // Weights that several nodes read are written once.
  std::string_view name_of(ValueId value, NodeWriter& out) {
    if (value == kAbsent) return {};
    if (!names_[value].empty()) return names_[value];
    const Tensor& tensor = *graph_.constant(value);
    std::string_view& name = constants_[{tensor.data(), tensor.dtype,
                                         to_string(tensor.shape) + to_string(tensor.strides)}];
    if (name.empty()) name = out.constant(tensor);
    return name;
  }

  void add(const Node& node) {
    const Origin& origin = node.origin;
    const std::string_view name =
        draft_.fresh_name(origin.name.empty() ? origin.operation : origin.name);
    Exporting out{{draft_, draft_.model.graph.nodes, name},
                  node,
                  {},
                  examples_,
                  has_free_sizes_,
                  assumptions_};
    for (const ValueId input : node.inputs) out.inputs.push_back(name_of(input, out));
    Names outputs;
    for (const ValueId output : node.outputs)
      outputs.push_back(names_[output] = out.name("output"));
    const ExportRule* rule = find_export_rule(*node.operation);
    if (rule == nullptr) return unwritable_.add(origin.operation, origin.describe());
    try {
      rule->write(out);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnsupported) throw;
      return unwritable_.add(fmt::format("{} {}", origin.operation, error.what()),
                             origin.describe());
    }
    out.last().name = name;
    out.last().outputs = std::move(outputs);
  }

  // ONNX has no assertion, but every runtime refuses an index that is out of range.
  void add_outputs() {
    NodeWriter out(draft_, draft_.model.graph.nodes, "sizes_must_be_like_those_calibrated_on");
    std::string_view holds;
    for (const std::string_view assumption : assumptions_)
      holds = holds.empty() ? assumption : out.add("And", {holds, assumption});
    std::string_view zero;
    if (!holds.empty())
      zero = out.add("Gather", {out.ints({0}), out.cast(out.add("Not", {holds}), DType::kInt64)});
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      const std::string_view result = name_of(graph_.body.results[i], out);
      if (zero.empty()) {
        out.add("Identity", {result});
      } else {
        out.add("Reshape", {result, out.add("Add", {out.add("Shape", {result}), zero})});
      }
      out.last().name = out.last().outputs[0] = draft_.model.graph.outputs[i].name;
    }
  }

  const Graph& graph_;
  std::span<const TensorType> examples_;
  bool has_free_sizes_ = std::ranges::any_of(graph_.inputs, has_free_axis);
  Draft draft_{kExportedOpset};
  Names names_;  // by ValueId
  std::map<std::string, std::string_view> dim_names_;
  std::map<std::tuple<const std::byte*, DType, std::string>, std::string_view> constants_;
  Names assumptions_;
  UnsupportedList unwritable_;
};

}  // namespace

Draft export_graph(const Graph& graph, std::span<const TensorType> examples) {
  return GraphExporter(graph, examples).write();
}

}  // namespace rush::formats::onnx
