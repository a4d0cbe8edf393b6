#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core.h"
#include "rushlight/rushlight.hpp"

namespace rushlight::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct ElementType {
  rush_dtype dtype;
  Code code;
  bool in_numpy = true;

  nb::dlpack::dtype dlpack() const {
    return {static_cast<uint8_t>(code), static_cast<uint8_t>(rush_dtype_bits(dtype)), 1};
  }
};

constexpr auto kElementTypes = std::to_array<ElementType>({
    {RUSH_FLOAT32, Code::Float},
    {RUSH_FLOAT16, Code::Float},
    {RUSH_FLOAT64, Code::Float},
    {RUSH_INT8, Code::Int},
    {RUSH_INT16, Code::Int},
    {RUSH_INT32, Code::Int},
    {RUSH_INT64, Code::Int},
    {RUSH_UINT8, Code::UInt},
    {RUSH_UINT16, Code::UInt},
    {RUSH_UINT32, Code::UInt},
    {RUSH_UINT64, Code::UInt},
    {RUSH_BOOL, Code::Bool},
    {RUSH_BFLOAT16, Code::Bfloat, false},
    {RUSH_FLOAT8_E4M3FN, Code::Float8_E4M3FN, false},
    {RUSH_FLOAT8_E4M3FNUZ, Code::Float8_E4M3FNUZ, false},
    {RUSH_FLOAT8_E5M2, Code::Float8_E5M2, false},
    {RUSH_FLOAT8_E5M2FNUZ, Code::Float8_E5M2FNUZ, false},
    {RUSH_FLOAT8_E8M0FNU, Code::Float8_E8M0FNU, false},
});

rush_dtype from_dlpack(nb::dlpack::dtype dtype) {
  for (const ElementType& type : kElementTypes) {
    if (type.dlpack() == dtype) return type.dtype;
  }
  throw nb::type_error("Rushlight has no such element type");
}

// The value holds the array, whose destructor takes the GIL when it needs it. Unless `dtype` is 0,
// the array has the bits of elements of that type.
template <class Array>
Value wrap(const Array& array, int dtype) {
  auto tensor = detail::sized<rush_tensor>();
  tensor.dtype = dtype != 0 ? static_cast<rush_dtype>(dtype) : from_dlpack(array.dtype());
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

nb::object view(nb::handle owner, const rush_tensor& tensor, nb::dlpack::dtype dtype) {
  const std::vector<size_t> shape(tensor.shape, tensor.shape + tensor.rank);
  return nb::cast(
      nb::ndarray<nb::numpy>(tensor.data, tensor.rank, shape.data(), owner, tensor.strides, dtype));
}

// None unless it is a tensor of one of NumPy's own numeric types.
nb::object as_array(nb::pointer_and_handle<Value> self) {
  if (self.p->kind() != RUSH_VALUE_TENSOR) return nb::none();
  const rush_tensor tensor = self.p->tensor();
  for (const ElementType& type : kElementTypes) {
    if (type.dtype == tensor.dtype && type.in_numpy) return view(self.h, tensor, type.dlpack());
  }
  return nb::none();
}

// The other numeric types travel as unsigned integers of their size.
nb::object as_bits(nb::pointer_and_handle<Value> self) {
  const rush_tensor tensor = self.p->tensor();
  return view(self.h, tensor, ElementType{tensor.dtype, Code::UInt}.dlpack());
}

Value from_strings(const std::vector<nb::bytes>& texts, const std::vector<int64_t>& shape) {
  std::vector<std::string_view> views;
  views.reserve(texts.size());
  for (const nb::bytes& text : texts) views.emplace_back(text.c_str(), text.size());
  return Value::strings(views, Dims(shape));
}

nb::list as_strings(const Value& tensor) {
  const Value dense = tensor.is_dense() ? tensor : tensor.converted(RUSH_STRING);
  nb::list texts;
  for (const std::string_view text : dense.as_strings()) texts.append(decode(text));
  return texts;
}

std::vector<int64_t> tensor_shape(const Value& tensor) {
  return {tensor.shape().begin(), tensor.shape().end()};
}

Value from_named_tuple(const nb::list& names, const std::vector<Value>& items) {
  std::vector<std::pair<std::string, Value>> fields;
  for (const std::string& name : to_names(names))
    fields.emplace_back(name, items.at(fields.size()));
  return Value::named_tuple(fields);
}

// Empty unless it is a named tuple.
nb::tuple field_names(const Value& tuple) {
  nb::list names;
  while (!tuple.field_name(names.size()).empty())
    names.append(decode(tuple.field_name(names.size())));
  return nb::tuple(names);
}

nb::bytes as_bytes(const Value& text) {
  return nb::bytes(text.as_string().data(), text.as_string().size());
}

// The fields of _export's Comparison.
nb::tuple compare(const Value& value, const Value& expected, double tolerance) {
  const Check check = Check::values(value, expected, tolerance);
  const Finding found = check.findings().at(0);
  return nb::make_tuple(decode(found.mismatch), found.wrong_count, found.element_count,
                        std::vector<int64_t>(found.index, found.index + found.rank), found.actual,
                        found.expected, found.error);
}

// Each element type's number, by its name.
nb::dict dtype_numbers() {
  nb::dict numbers;
  for (int number = 1; number <= RUSH_FLOAT6_E3M2FN; ++number) {
    const auto dtype = static_cast<rush_dtype>(number);
    if (rush_dtype_bits(dtype) > 0) numbers[rush_dtype_name(dtype)] = number;
  }
  return numbers;
}

}  // namespace

void define_value(nb::module_& module) {
  module.attr("dtype_numbers") = dtype_numbers();
  module.def("compare", compare);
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
  const auto dtype = nb::arg("dtype");
  nb::class_<Value>(module, "Value")
      .def_static("wrap", wrap<nb::ndarray<nb::ro, nb::device::cpu>>, array, dtype)
      .def_static("wrap_writable", wrap<nb::ndarray<nb::device::cpu>>, array, dtype)
      .def_static("none", &Value::none)
      .def_static("from_bool", &Value::from_bool)
      .def_static("from_int", &Value::from_int)
      .def_static("from_float", &Value::from_float)
      .def_static(
          "from_string",
          [](const nb::bytes& text) { return Value::from_string({text.c_str(), text.size()}); })
      .def_static("from_strings", from_strings)
      .def_static("from_list", &Value::list)
      .def_static("from_tuple", &Value::tuple)
      .def_static("from_named_tuple", from_named_tuple)
      .def_static("from_dict", &Value::dict)
      .def_prop_ro("kind", [](const Value& value) { return value.kind(); })
      .def_prop_ro("dtype", [](const Value& value) { return rush_dtype_name(value.dtype()); })
      .def_prop_ro("item_count", [](const Value& value) { return value.item_count(); })
      .def_prop_ro("shape", tensor_shape)
      .def("as_array", as_array)
      .def("as_bits", as_bits)
      .def("as_strings", as_strings)
      .def("as_bool", &Value::as_bool)
      .def("as_int", &Value::as_int)
      .def("as_float", &Value::as_float)
      .def("as_string", [](const Value& value) { return decode(value.as_string()); })
      .def("as_bytes", as_bytes)
      .def("field_names", field_names)
      .def("item", &Value::item)
      .def("key", &Value::key);
}

}  // namespace rushlight::python
