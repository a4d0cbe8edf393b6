#include <nanobind/ndarray.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core.h"
#include "gil.h"
#include "rushlight/rushlight.hpp"

namespace rushlight::python {
namespace {

using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void make_options(ModelOptions* options, int32_t threads, bool plain, const nb::bytes& device,
                  const nb::bytes& instruction_set, const nb::bytes& name) {
  new (options) ModelOptions{.threads = threads,
                             .plain = plain,
                             .device = device.c_str(),
                             .instruction_set = instruction_set.c_str(),
                             .name = name.c_str()};
}

Model load(const nb::bytes& path, const ModelOptions& options) {
  const CString text = path.c_str();
  const ReleasedGil released;
  return Model::load(text, options);
}

Model load_memory(const Bytes& bytes, const ModelOptions& options) {
  const ReleasedGil released;
  return Model::load_memory(std::as_bytes(std::span(bytes.data(), bytes.size())), options);
}

// Each dimension is a size, a name, or None; so is the whole where the rank is unknown.
nb::object shape_of(const Port& port) {
  if (!port.has_shape) return nb::none();
  nb::list shape;
  for (size_t axis = 0; axis < port.shape.size(); ++axis) {
    const std::string_view name = port.dim_names[axis];
    if (port.shape[axis] >= 0) {
      shape.append(port.shape[axis]);
    } else if (!name.empty()) {
      shape.append(decode(name));
    } else {
      shape.append(nb::none());
    }
  }
  return nb::tuple(shape);
}

nb::list describe(const std::vector<Port>& ports) {
  nb::list described;
  for (const Port& port : ports) {
    described.append(
        nb::make_tuple(decode(port.name), rush_dtype_name(port.dtype), shape_of(port)));
  }
  return described;
}

}  // namespace

void define_model(nb::module_& module) {
  nb::class_<ModelOptions>(module, "ModelOptions")
      .def("__init__", make_options, nb::arg("threads"), nb::arg("plain"), nb::arg("device"),
           nb::arg("instruction_set"), nb::arg("name"));

  nb::class_<Model>(module, "Model")
      .def_static("load", load)
      .def_static("load_memory", load_memory)
      .def_prop_ro("threads", [](const Model& model) { return model.info().threads; })
      .def_prop_ro("instruction_set",
                   [](const Model& model) { return model.info().instruction_set; })
      .def("inputs", [](const Model& model) { return describe(model.inputs()); })
      .def("outputs", [](const Model& model) { return describe(model.outputs()); });
}

}  // namespace rushlight::python
