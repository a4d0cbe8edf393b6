#include "formats/onnx/import.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "formats/onnx/lowerings.h"
#include "formats/unsupported_list.h"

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
  if (is_default_domain(node.domain)) return printable(node.op_type);
  return printable(node.domain) + "::" + printable(node.op_type);
}

Origin origin_of(const NodeProto& node) {
  const std::string_view name =
      !node.name.empty() || node.outputs.empty() ? node.name : node.outputs[0];
  return {printable(name), operator_name(node), source_line(node.stack_trace)};
}

std::string place_of(const Origin& origin) {
  return fmt::format("node \"{}\"{}", origin.name,
                     origin.source.empty() ? "" : " (" + origin.source + ")");
}

Port port_of(const ValueProto& proto, DType dtype) {
  Port port{.name = std::string(proto.name), .dtype = dtype, .has_shape = proto.shape.has_value()};
  if (!proto.shape) return port;
  for (const ValueProto::Dimension& dimension : *proto.shape) {
    port.shape.push_back(std::max(dimension.size, Port::kFree));
    port.dim_names.emplace_back(dimension.size < 0 ? dimension.name : "");
  }
  return port;
}

class ModelImporter final : public Importer {
 public:
  explicit ModelImporter(const Source& source)
      : model_(parse_model(source.bytes)), reader_(source) {}

  Graph import() && {
    const GraphProto& proto = model_.graph;
    if (proto.outputs.empty()) fail(ErrorKind::kDamaged, "the graph has no outputs.");
    graph_.body = import_block(proto);
    unsupported_.throw_if_any();
    for (size_t i = 0; i < proto.outputs.size(); ++i) {
      graph_.outputs.push_back(
          port_of(proto.outputs[i], graph_.values[graph_.body.results[i]].dtype));
    }
    describe_file();
    return std::move(graph_);
  }

  const ModelProto& model() const override { return model_; }
  Graph& graph() override { return graph_; }

  Tensor read(const TensorProto& proto) override {
    Tensor tensor = reader_.read(proto);
    if (is_floating(tensor.dtype) && tensor.rank() > 0)
      graph_.provenance.parameter_count += tensor.count();
    return tensor;
  }

  Block import_block(const GraphProto& proto) override {
    scopes_.emplace_back();
    if (proto.has_sparse_initializers) {
      unsupported_.add("sparse weights", "the graph");
      unsupported_.throw_if_any();
    }
    for (const TensorProto& initializer : proto.initializers) add_initializer(initializer);
    if (scopes_.size() == 1) {
      for (const ValueProto& input : proto.inputs) add_input(input);
    }
    Block block;
    for (const NodeProto& node : proto.nodes) add_node(node, block);
    for (const ValueProto& output : proto.outputs) block.results.push_back(look_up(output.name));
    scopes_.pop_back();
    return block;
  }

 private:
  struct Binding {
    ValueId value;
    // Set for an optional output that its node does not make.
    const NodeProto* lacking = nullptr;
  };

  // Lets the import go on past something unsupported.
  ValueId placeholder() { return graph_.add_value(DType::kUnknown); }

  void define(std::string_view name, const Binding& binding) {
    if (!scopes_.back().emplace(name, binding).second) {
      fail(ErrorKind::kDamaged, "the value {} is defined twice.", quote(name));
    }
  }

  ValueId look_up(std::string_view name) {
    for (size_t depth = scopes_.size(); depth-- > 0;) {
      const auto found = scopes_[depth].find(name);
      if (found == scopes_[depth].end()) continue;
      if (const NodeProto* node = std::exchange(found->second.lacking, nullptr)) {
        const auto index = std::ranges::find(node->outputs, name) - node->outputs.begin();
        unsupported_.add(fmt::format("{} with output number {}", operator_name(*node), index + 1),
                         place_of(origin_of(*node)));
      }
      return found->second.value;
    }
    fail(ErrorKind::kDamaged, "the value {} is used before anything makes it.", quote(name));
  }

  // Runs `make`; if that is unsupported, notes it and gives a placeholder.
  template <class Make>
  ValueId attempt(std::string_view what, const std::string& place, const Make& make) {
    try {
      return make();
    } catch (Error& error) {
      if (error.kind() != ErrorKind::kUnsupported) {
        error.add_place(place);
        throw;
      }
      unsupported_.add(fmt::format("{} {}", what, error.what()), place);
      return placeholder();
    }
  }

  void add_initializer(const TensorProto& proto) {
    define(proto.name, {attempt("weights", "tensor " + quote(proto.name),
                                [&] { return graph_.add_constant(read(proto)); })});
  }

  void add_input(const ValueProto& proto) {
    // Older files list their weights among the inputs.
    const auto defined = scopes_.back().find(proto.name);
    if (defined != scopes_.back().end() &&
        defined->second.value < std::ssize(model_.graph.initializers))
      return;
    const ValueId value = attempt("an input", "input " + quote(proto.name), [&] {
      if (!proto.is_tensor) fail(ErrorKind::kUnsupported, "that is not a tensor");
      return graph_.add_value(dtype_from_onnx(proto.data_type));
    });
    define(proto.name, {value});
    graph_.arguments.push_back(value);
    graph_.inputs.push_back(port_of(proto, graph_.values[value].dtype));
  }

  // Counts the operators within an unsupported node, whose values cannot be followed.
  void survey(const NodeProto& node) {
    for (const AttributeProto& attribute : node.attributes) {
      if (!attribute.graph) continue;
      for (const NodeProto& inner : attribute.graph->nodes) {
        if (lowering_for(inner) == nullptr)
          unsupported_.add(operator_name(inner), place_of(origin_of(inner)));
        survey(inner);
      }
    }
  }

  static const Lowering* lowering_for(const NodeProto& node) {
    return find_lowering(operator_name(node));
  }

  // Empty if the node is unsupported.
  Outputs lower(const NodeProto& node, const Origin& origin, Block& block) {
    const Lowering* lowering = lowering_for(node);
    if (lowering == nullptr) {
      unsupported_.add(origin.operation, place_of(origin));
      survey(node);
      return {};
    }
    Outputs outputs;
    attempt(origin.operation, place_of(origin), [&] {
      if (model_.opset < 1) fail(ErrorKind::kDamaged, "the file names no opset for it.");
      std::vector<ValueId> inputs;
      inputs.reserve(node.inputs.size());
      for (const std::string_view name : node.inputs)
        inputs.push_back(name.empty() ? kAbsent : look_up(name));
      NodeContext context(*this, node, std::move(inputs), origin, block);
      if (lowering->types == kHalfAsFloat32) context.widen_inputs();
      Outputs made = lowering->lower(context);
      context.narrow_results(made);
      context.finish();
      outputs = std::move(made);
      return kAbsent;
    });
    return outputs;
  }

  void add_node(const NodeProto& node, Block& block) {
    const Origin origin = origin_of(node);
    ++operator_counts_[origin.operation];
    const Outputs outputs = lower(node, origin, block);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      define(node.outputs[i], i < outputs.size() && outputs[i] != kAbsent
                                  ? Binding{outputs[i]}
                                  : Binding{placeholder(), outputs.empty() ? nullptr : &node});
    }
  }

  void describe_file() {
    Provenance& provenance = graph_.provenance;
    provenance.format = fmt::format("ONNX opset {}", model_.opset);
    provenance.producer = printable(model_.producer);
    if (!model_.producer_version.empty())
      provenance.producer += " " + printable(model_.producer_version);
    for (const auto& [name, count] : operator_counts_)
      provenance.operators.push_back({name, count});
    std::ranges::stable_sort(provenance.operators, std::greater{}, &Provenance::OperatorUse::count);
  }

  ModelProto model_;
  TensorReader reader_;
  Graph graph_;
  std::vector<std::unordered_map<std::string_view, Binding>> scopes_;
  std::map<std::string, size_t> operator_counts_;
  UnsupportedList unsupported_;
};

}  // namespace

Graph import_model(const Source& source) {
  ModelImporter importer(source);
  try {
    return std::move(importer).import();
  } catch (Error& error) {
    if (error.kind() == ErrorKind::kDamaged)
      error.add_advice("The model is damaged: download or export it again.");
    throw;
  }
}

}  // namespace rush::formats::onnx
