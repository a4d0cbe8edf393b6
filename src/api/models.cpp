#include <utility>

#include "api/model_handle.h"
#include "formats/read_model.h"

namespace rush::api {
namespace {

ModelOptions options_from(const rush_model_options* given, std::string_view fallback_name) {
  const rush_model_options theirs =
      given != nullptr ? read_struct(given, "options") : rush_model_options{};
  if (theirs.device != nullptr && std::string_view(theirs.device) != "cpu") {
    fail(ErrorKind::kUnsupported, "device {} is not available. Use \"cpu\".", quote(theirs.device));
  }
  ModelOptions options{
      .name = printable(theirs.name != nullptr ? theirs.name : fallback_name),
      .threads = theirs.threads,
      .plain = theirs.plain != 0,
      .instruction_set = theirs.instruction_set != nullptr ? theirs.instruction_set : ""};
  Model::check(options);
  return options;
}

std::vector<std::vector<const char*>> dim_names_of(const std::vector<Port>& ports) {
  std::vector<std::vector<const char*>> names;
  for (const Port& port : ports) {
    names.emplace_back();
    for (const std::string& name : port.dim_names) names.back().push_back(name.c_str());
  }
  return names;
}

template <class Read>
rush_model* load(const ModelOptions& options, const Read& read) {
  auto handle = std::make_unique<rush_model>();
  handle->model =
      at_place(options.name, [&] { return std::make_shared<const Model>(read(), options); });
  handle->input_dim_names = dim_names_of(handle->model->graph().inputs);
  handle->output_dim_names = dim_names_of(handle->model->graph().outputs);
  return handle.release();
}

rush_port describe(const Port& port, const std::vector<const char*>& dim_names) {
  return {.name = port.name.c_str(),
          .dtype = static_cast<rush_dtype>(port.dtype),
          .rank = port.has_shape ? std::ssize(port.shape) : -1,
          .shape = port.shape.data(),
          .dim_names = dim_names.data()};
}

}  // namespace
}  // namespace rush::api

using namespace rush;       // NOLINT(google-build-using-namespace)
using namespace rush::api;  // NOLINT(google-build-using-namespace)

rush_status rush_model_load(const char* path, const rush_model_options* options,
                            rush_model** model) {
  return guarded([&] {
    require(model, "model");
    if (*require(path, "path") == '\0')
      fail(ErrorKind::kNotFound, "the model's path is empty. Give the path of its file.");
    *model = load(options_from(options, path), [&] { return formats::read_model_file(path); });
  });
}

rush_status rush_model_load_memory(const void* bytes, size_t size,
                                   const rush_model_options* options, rush_model** model) {
  return guarded([&] {
    require(model, "model");
    const Bytes content(static_cast<const std::byte*>(size > 0 ? require(bytes, "bytes") : bytes),
                        size);
    *model = load(options_from(options, "model in memory"),
                  [&] { return formats::read_model(content); });
  });
}

void rush_model_release(rush_model* model) { delete model; }

rush_status rush_model_get_info(const rush_model* model, rush_model_info* info) {
  return guarded([&] {
    const Model& loaded = *require(model, "model")->model;
    const Provenance& provenance = loaded.graph().provenance;
    write_struct(info, "info",
                 {.format = provenance.format.c_str(),
                  .producer = provenance.producer.c_str(),
                  .instruction_set = loaded.cpu().kernels.name,
                  .threads = loaded.pool().threads(),
                  .input_count = loaded.graph().inputs.size(),
                  .output_count = loaded.graph().outputs.size(),
                  .operator_count = provenance.operators.size(),
                  .parameter_count = provenance.parameter_count,
                  .weight_bytes = loaded.weight_bytes()});
  });
}

rush_status rush_model_get_input(const rush_model* model, size_t index, rush_port* port) {
  return guarded([&] {
    const Port& input = item_at(require(model, "model")->model->graph().inputs, index, "input");
    write_struct(port, "port", describe(input, model->input_dim_names[index]));
  });
}

rush_status rush_model_get_output(const rush_model* model, size_t index, rush_port* port) {
  return guarded([&] {
    const Port& output = item_at(require(model, "model")->model->graph().outputs, index, "output");
    write_struct(port, "port", describe(output, model->output_dim_names[index]));
  });
}

rush_status rush_model_get_operator(const rush_model* model, size_t index, rush_operator_use* use) {
  return guarded([&] {
    const auto& entry =
        item_at(require(model, "model")->model->graph().provenance.operators, index, "operator");
    write_struct(use, "use", {.name = entry.name.c_str(), .count = entry.count});
  });
}
