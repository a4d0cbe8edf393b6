#include "api/model_handle.h"

#include <span>
#include <utility>

#include "script/model.h"

namespace rush::api {
namespace {

std::string annotation_of(const Port& port) {
  const std::string tensors = port.sequence ? "List[Tensor]" : "Tensor";
  return port.optional ? fmt::format("Optional[{}]", tensors) : tensors;
}

std::string signature_of(const Runnable& model) {
  std::string parameters;
  for (const Port& port : model.inputs()) {
    parameters += fmt::format("{}{}: {}", parameters.empty() ? "" : ", ", printable(port.name),
                              annotation_of(port));
  }
  std::string results;
  for (const Port& port : model.outputs())
    results += (results.empty() ? "" : ", ") + annotation_of(port);
  return model.outputs().size() == 1 ? fmt::format("({}) -> {}", parameters, results)
                                     : fmt::format("({}) -> Tuple[{}]", parameters, results);
}

// PyTorch's files say only what wrote them, but a program may count on every key.
ValuePtr metadata_of(const Provenance& provenance) {
  const std::string& producer = provenance.producer;
  const size_t space = std::min(producer.find(' '), producer.size());
  Dict metadata;
  const auto add = [&](const char* key, auto item) {
    metadata.keys.push_back(make_value(std::string(key)));
    metadata.items.push_back(make_value(std::move(item)));
  };
  add("producer_name", producer.substr(0, space));
  add("producer_version", producer.substr(std::min(space + 1, producer.size())));
  for (const char* key : {"graph_name", "domain", "description", "graph_description"})
    add(key, std::string());
  add("version", int64_t{0});
  add("properties", Dict{});
  return make_value(std::move(metadata));
}

std::vector<Port> as_traced(std::vector<Port> ports, std::span<const TensorType> examples) {
  for (size_t i = 0; i < std::min(ports.size(), examples.size()); ++i) {
    if (examples[i].dtype == DType::kUnknown) continue;
    ports[i].dtype = examples[i].dtype;
    ports[i].has_shape = true;
    ports[i].shape = examples[i].shape;
    ports[i].dim_names.assign(examples[i].shape.size(), "");
  }
  return ports;
}

}  // namespace

PortList::PortList(std::vector<Port> ports) : ports_(std::move(ports)) {
  for (const Port& port : ports_) {
    std::vector<const char*>& names = dim_names_.emplace_back();
    for (const std::string& name : port.dim_names) names.push_back(name.c_str());
    names.resize(port.shape.size(), "");
  }
}

rush_port PortList::describe(size_t index, const char* role) const {
  const Port& port = item_at(ports_, index, role);
  return {.name = port.name.c_str(),
          .dtype = static_cast<rush_dtype>(port.dtype),
          .rank = port.has_shape ? std::ssize(port.shape) : -1,
          .shape = port.shape.data(),
          .dim_names = dim_names_[index].data(),
          .sequence = port.sequence ? 1 : 0,
          .optional = port.optional ? 1 : 0,
          .type = port.type.c_str(),
          .has_default = port.has_default ? 1 : 0};
}

}  // namespace rush::api

using namespace rush;       // NOLINT(google-build-using-namespace)
using namespace rush::api;  // NOLINT(google-build-using-namespace)

rush_model::rush_model(std::shared_ptr<const Model> graph, ValuePtr file_metadata)
    : model(std::move(graph)), metadata(std::move(file_metadata)) {
  methods.push_back({"forward", signature_of(*model), PortList(model->inputs())});
}

rush_model::rush_model(const std::shared_ptr<const script::ScriptModel>& script)
    : model(script), metadata(metadata_of(model->provenance())) {
  const script::Module& module = script->module();
  if (module.extra_files) extra_files = module.extra_files;
  example_inputs = PortList(as_traced(module.inputs, module.example_inputs));
  for (const auto& [name, signature, ports] : module.methods)
    methods.push_back({name, signature, PortList(name == "forward" ? module.inputs : ports)});
  for (const std::string& warning : module.warnings)
    warnings.push_back(fmt::format("{}: {}", model->name(), warning));
}
