#include <utility>

#include "api/model_handle.h"
#include "formats/read_model.h"

namespace rush::api {
namespace {

rush_model_options read_options(const rush_model_options* given) {
  return given != nullptr ? read_struct(given, "options") : rush_model_options{};
}

formats::ReadOptions reading_options(const rush_model_options& theirs) {
  formats::ReadOptions options;
  for (size_t i = 0; i < theirs.output_count; ++i)
    options.outputs.emplace_back(
        require(require(theirs.outputs, "outputs")[i], "an output's name"));
  if (theirs.read_weights == nullptr) return options;
  options.read_weights = [theirs](const std::string& file, uint64_t offset,
                                  std::span<std::byte> target) {
    const rush_status status = theirs.read_weights(theirs.read_weights_context, file.c_str(),
                                                   offset, target.data(), target.size());
    if (status == RUSH_OK) return;
    fail(status > RUSH_OK && status <= RUSH_INTERNAL ? static_cast<ErrorKind>(status)
                                                     : ErrorKind::kBadInput,
         "the callback could not give {} bytes at offset {} of the weight file {}. Give it the "
         "file that was saved with this model.",
         target.size(), offset, quote(file));
  };
  return options;
}

ModelOptions running_options(const rush_model_options& theirs, std::string_view fallback_name) {
  if (theirs.device != nullptr && std::string_view(theirs.device) != "cpu") {
    fail(ErrorKind::kUnsupported, "device {} is not available. Use \"cpu\".", quote(theirs.device));
  }
  ModelOptions options{
      .name = printable(theirs.name != nullptr ? theirs.name : fallback_name),
      .threads = theirs.threads,
      .plain = theirs.plain != 0,
      .instruction_set = theirs.instruction_set != nullptr ? theirs.instruction_set : "",
      .seed = theirs.seed};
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
  at_place(options.name, [&] {
    formats::ModelFile file = read();
    handle->model = std::make_shared<const Model>(std::move(file.graph), options);
    handle->metadata = std::move(file.metadata);
  });
  handle->input_dim_names = dim_names_of(handle->model->graph().inputs);
  handle->output_dim_names = dim_names_of(handle->model->graph().outputs);
  return handle.release();
}

rush_port describe(const Port& port, const std::vector<const char*>& dim_names) {
  return {.name = port.name.c_str(),
          .dtype = static_cast<rush_dtype>(port.dtype),
          .rank = port.has_shape ? std::ssize(port.shape) : -1,
          .shape = port.shape.data(),
          .dim_names = dim_names.data(),
          .sequence = port.sequence ? 1 : 0,
          .optional = port.optional ? 1 : 0};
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
    const rush_model_options theirs = read_options(options);
    *model = load(running_options(theirs, path),
                  [&] { return formats::read_model_file(path, reading_options(theirs)); });
  });
}

rush_status rush_model_load_memory(const void* bytes, size_t size,
                                   const rush_model_options* options, rush_model** model) {
  return guarded([&] {
    require(model, "model");
    const Bytes content(static_cast<const std::byte*>(size > 0 ? require(bytes, "bytes") : bytes),
                        size);
    const rush_model_options theirs = read_options(options);
    *model = load(running_options(theirs, "model in memory"),
                  [&] { return formats::read_model(content, reading_options(theirs)); });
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

rush_status rush_model_get_metadata(const rush_model* model, rush_value** metadata) {
  return guarded([&] {
    require(metadata, "metadata");
    *metadata = new_handle(require(model, "model")->metadata);
  });
}
