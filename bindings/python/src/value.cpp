#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "core.h"
#include "rushlight/rushlight.hpp"

namespace rushlight::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct ElementType {
  rush_dtype dtype;
  Code code;

  nb::dlpack::dtype dlpack() const {
    return {static_cast<uint8_t>(code), static_cast<uint8_t>(rush_dtype_bits(dtype)), 1};
  }
};

constexpr auto kElementTypes = std::to_array<ElementType>({
    {RUSH_FLOAT32, Code::Float},
    {RUSH_FLOAT16, Code::Float},
    {RUSH_FLOAT64, Code::Float},
    {RUSH_BFLOAT16, Code::Bfloat},
    {RUSH_INT8, Code::Int},
    {RUSH_INT16, Code::Int},
    {RUSH_INT32, Code::Int},
    {RUSH_INT64, Code::Int},
    {RUSH_UINT8, Code::UInt},
    {RUSH_UINT16, Code::UInt},
    {RUSH_UINT32, Code::UInt},
    {RUSH_UINT64, Code::UInt},
    {RUSH_BOOL, Code::Bool},
});

rush_dtype from_dlpack(nb::dlpack::dtype dtype) {
  for (const ElementType& type : kElementTypes) {
    if (type.dlpack() == dtype) return type.dtype;
  }
  throw nb::type_error("Rushlight has no such element type");
}

// NumPy cannot import bfloat16, so it travels as its bits.
nb::dlpack::dtype to_numpy(rush_dtype dtype) {
  if (dtype == RUSH_BFLOAT16) return nb::dtype<uint16_t>();
  for (const ElementType& type : kElementTypes) {
    if (type.dtype == dtype) return type.dlpack();
  }
  throw Error(RUSH_UNSUPPORTED, "NumPy has no type for this tensor's elements.");
}

// The value holds the array, whose destructor takes the GIL when it needs it.
template <class Array>
Value wrap(const Array& array, bool as_bfloat16) {
  auto tensor = detail::sized<rush_tensor>();
  tensor.dtype = as_bfloat16 ? RUSH_BFLOAT16 : from_dlpack(array.dtype());
  tensor.rank = array.ndim();
  tensor.shape = array.shape_ptr();
  tensor.strides = array.stride_ptr();
  tensor.data = const_cast<void*>(array.data());  // NOLINT(*-const-cast): inputs are only read.
  auto owner = std::make_unique<Array>(array);
  Value value =
      Value::wrap(tensor, [](void* held) { delete static_cast<Array*>(held); }, owner.get());
  owner.release();  // NOLINT(bugprone-unused-return-value): the value owns it now.
  return value;
}

nb::ndarray<nb::numpy> as_array(nb::pointer_and_handle<Value> self) {
  const rush_tensor tensor = self.p->tensor();
  const std::vector<size_t> shape(tensor.shape, tensor.shape + tensor.rank);
  return {tensor.data, tensor.rank, shape.data(), self.h, tensor.strides, to_numpy(tensor.dtype)};
}

}  // namespace

void define_value(nb::module_& module) {
  nb::enum_<rush_value_kind>(module, "Kind")
      .value("NONE", RUSH_VALUE_NONE)
      .value("TENSOR", RUSH_VALUE_TENSOR)
      .value("BOOL", RUSH_VALUE_BOOL)
      .value("INT", RUSH_VALUE_INT)
      .value("FLOAT", RUSH_VALUE_FLOAT)
      .value("STRING", RUSH_VALUE_STRING)
      .value("LIST", RUSH_VALUE_LIST)
      .value("TUPLE", RUSH_VALUE_TUPLE)
      .value("DICT", RUSH_VALUE_DICT);

  // Without noconvert(), nanobind would quietly hand over a copy of what it cannot view.
  const auto array = nb::arg("array").noconvert();
  const auto as_bfloat16 = nb::arg("as_bfloat16");
  nb::class_<Value>(module, "Value")
      .def_static("wrap", wrap<nb::ndarray<nb::ro, nb::device::cpu>>, array, as_bfloat16)
      .def_static("wrap_writable", wrap<nb::ndarray<nb::device::cpu>>, array, as_bfloat16)
      .def_static("none", &Value::none)
      .def_static("from_bool", &Value::from_bool)
      .def_static("from_int", &Value::from_int)
      .def_static("from_float", &Value::from_float)
      .def_static(
          "from_string",
          [](const nb::bytes& text) { return Value::from_string({text.c_str(), text.size()}); })
      .def_static("from_list", &Value::list)
      .def_static("from_tuple", &Value::tuple)
      .def_static("from_dict", &Value::dict)
      .def_prop_ro("kind", [](const Value& value) { return value.kind(); })
      .def_prop_ro("dtype", [](const Value& value) { return rush_dtype_name(value.dtype()); })
      .def_prop_ro("item_count", [](const Value& value) { return value.item_count(); })
      .def("as_array", as_array)
      .def("as_bool", &Value::as_bool)
      .def("as_int", &Value::as_int)
      .def("as_float", &Value::as_float)
      .def("as_string", [](const Value& value) { return decode(value.as_string()); })
      .def("item", &Value::item)
      .def("key", &Value::key);
}

}  // namespace rushlight::python
