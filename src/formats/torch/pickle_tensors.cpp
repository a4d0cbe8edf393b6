#include "formats/torch/pickle_tensors.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "formats/torch/scalar_type.h"

namespace rush::torch {
namespace {

struct PickledType {
  int64_t number;
  std::string_view dtype;
  std::string_view storage;
};

constexpr PickledType kPickledTypes[] = {
    {0, "torch.uint8", "torch.ByteStorage"},
    {0, "torch.storage._UntypedStorage", "torch.storage.UntypedStorage"},
    {1, "torch.int8", "torch.CharStorage"},
    {2, "torch.int16", "torch.ShortStorage"},
    {3, "torch.int32", "torch.IntStorage"},
    {4, "torch.int64", "torch.LongStorage"},
    {5, "torch.float16", "torch.HalfStorage"},
    {6, "torch.float32", "torch.FloatStorage"},
    {7, "torch.float64", "torch.DoubleStorage"},
    {8, "torch.complex32", "torch.ComplexHalfStorage"},
    {9, "torch.complex64", "torch.ComplexFloatStorage"},
    {10, "torch.complex128", "torch.ComplexDoubleStorage"},
    {11, "torch.bool", "torch.BoolStorage"},
    {12, "torch.qint8", "torch.QInt8Storage"},
    {13, "torch.quint8", "torch.QUInt8Storage"},
    {14, "torch.qint32", "torch.QInt32Storage"},
    {15, "torch.bfloat16", "torch.BFloat16Storage"},
    {16, "torch.quint4x2", "torch.QUInt4x2Storage"},
    {17, "torch.quint2x4", "torch.QUInt2x4Storage"},
    {23, "torch.float8_e5m2", "torch.Float8_e5m2Storage"},
    {24, "torch.float8_e4m3fn", "torch.Float8_e4m3fnStorage"},
    {25, "torch.float8_e5m2fnuz", "torch.Float8_e5m2fnuzStorage"},
    {26, "torch.float8_e4m3fnuz", "torch.Float8_e4m3fnuzStorage"},
    {27, "torch.uint16", "torch.UInt16Storage"},
    {28, "torch.uint32", "torch.UInt32Storage"},
    {29, "torch.uint64", "torch.UInt64Storage"},
    {44, "torch.float8_e8m0fnu", "torch.Float8_e8m0fnuStorage"},
};

constexpr std::string_view kMetaTensors =
    "the model has tensors on the \"meta\" device, which hold no elements. Load its weights, and "
    "save it again.";

struct OtherTensor {
  std::string_view prefix;  // of the global
  std::string_view message;
};

constexpr OtherTensor kOtherTensors[] = {
    {"__torch__.torch.classes.sparse.",
     "the model has sparse quantised layers, which are not supported. Quantise it with dense ones, "
     "and save it again."},
    {"torch._utils._rebuild_meta_tensor", kMetaTensors},
    {"torch._utils._rebuild_sparse",
     "the model has sparse tensors, which are not supported. Call to_dense() on them, and save it "
     "again."},
    {"torch._utils._rebuild_nested_tensor",
     "the model has nested tensors, which are not supported. Pad them, and save it again."},
    {"__torch__.torch.utils.mkldnn.",
     "the model has MKL-DNN tensors, which are not supported. Save it as it was before to_mkldnn."},
    {"__torch__.torch.classes.mkldnn.",
     "the model has MKL-DNN tensors, which are not supported. Save it as it was before "
     "optimize_for_inference."},
};

// (storage, offset, shape, strides), then from the second on (requires_grad, hooks), then in the
// third a dtype, and at last, if there are any, flags.
constexpr std::string_view kRebuildTensor = "torch._utils._rebuild_tensor";
constexpr std::string_view kRebuildTensor2 = "torch._utils._rebuild_tensor_v2";
constexpr std::string_view kRebuildTensor3 = "torch._utils._rebuild_tensor_v3";

// PyTorch saves the shapes of a trace's inputs, but not their elements.
constexpr std::string_view kTracedInputs = "traced_inputs";

// ("storage", its type, its key, its device, its size)
const PickleNode& storage_identity(const PickleNode& arguments) {
  if (arguments[0].kind != PickleNode::Kind::kPersistent)
    fail_damaged_pickle("a tensor has no storage");
  const PickleNode& identity = *arguments[0].arguments;
  if (identity[3].to_text() == "meta") fail(ErrorKind::kUnsupported, "{}", kMetaTensors);
  return identity;
}

ScalarType pickled_type(const PickleNode& node) {
  const std::optional<int64_t> number = scalar_type_of_global(node.global_name());
  if (!number) fail_damaged_pickle("a tensor has no type");
  return scalar_type(*number);
}

Dims pickled_dims(const PickleNode& node) {
  if (node.to_items().size() > limits::kRank) {
    fail(ErrorKind::kLimit, "a tensor has {} dimensions, past the limit of {}. Use fewer.",
         node.items.size(), limits::kRank);
  }
  Dims dims;
  for (const PickleNode* item : node.items) dims.push_back(item->to_int());
  return dims;
}

Geometry pickled_geometry(const PickleNode& arguments) {
  Geometry geometry{pickled_dims(arguments[2]), pickled_dims(arguments[3]), arguments[1].to_int()};
  if (geometry.shape.size() != geometry.strides.size())
    fail_damaged_pickle("a tensor's shape and strides differ in length");
  return geometry;
}

void refuse_lazy_signs(const PickleNode& flags) {
  for (const std::string_view name : {"conj", "neg"}) {
    const PickleNode* flag = flags.find(name);
    if (flag == nullptr || flag->number == 0) continue;
    fail(ErrorKind::kUnsupported,
         "a tensor has its {0} bit set, which is not supported. Call resolve_{0}() on it, and save "
         "the model again.",
         name);
  }
}

// The same elements, as pairs of real ones.
Geometry geometry_of_parts(Geometry geometry) {
  const auto twice = [](int64_t& count) {
    if (count < 0 || count > limits::kElements)
      fail_damaged_pickle("a tensor lies outside its storage");
    count *= 2;
  };
  twice(geometry.offset);
  std::ranges::for_each(geometry.strides, twice);
  geometry.shape.push_back(2);
  geometry.strides.push_back(1);
  return geometry;
}

// The bytes that hold codes of less than one.
Geometry geometry_of_bytes(const Geometry& codes, int64_t codes_per_byte) {
  Dims shape = codes.shape;
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; }))
    fail_damaged_pickle("a tensor has a negative size");
  check_shape(shape);
  if (shape.empty() || shape.back() % codes_per_byte != 0 || codes.offset != 0 ||
      !is_dense(shape, codes.strides)) {
    fail(ErrorKind::kUnsupported,
         "a tensor of shape {} has {} codes in each byte, but its rows are not whole bytes, which "
         "is not supported. Quantise it to 8 bits.",
         to_string(shape), codes_per_byte);
  }
  shape.back() /= codes_per_byte;
  return Geometry::dense(shape);
}

}  // namespace

std::optional<int64_t> scalar_type_of_global(std::string_view name) {
  for (const PickledType& type : kPickledTypes) {
    if (name == type.storage || name == type.dtype) return type.number;
  }
  return std::nullopt;
}

void refuse_other_tensors(std::string_view global) {
  for (const OtherTensor& other : kOtherTensors) {
    if (global.starts_with(other.prefix)) fail(ErrorKind::kUnsupported, "{}", other.message);
  }
}

bool PickledTensors::is_rebuilder(std::string_view function) {
  return function == kRebuildTensor || function == kRebuildTensor2 || function == kRebuildTensor3;
}

IValue PickledTensors::rebuild(std::string_view function, const PickleNode& arguments) {
  const PickleNode& identity = storage_identity(arguments);
  const bool has_dtype = function == kRebuildTensor3;
  const ScalarType type = pickled_type(has_dtype ? arguments[6] : identity[1]);
  if (const size_t flags = has_dtype ? 7 : 6; arguments.items.size() > flags)
    refuse_lazy_signs(arguments[flags]);

  Geometry geometry = pickled_geometry(arguments);
  if (!type.complex || folder_ == kTracedInputs)
    return view(arguments, type.dtype, std::move(geometry));
  return Complex{view(arguments, type.dtype, geometry_of_parts(std::move(geometry)))};
}

QuantizedType PickledTensors::quantized_storage_type(const PickleNode& arguments) {
  const auto number = scalar_type_of_global(storage_identity(arguments)[1].global_name());
  const std::optional<QuantizedType> type = number ? quantized_type(*number) : std::nullopt;
  if (!type) fail_damaged_pickle("a quantised tensor has a plain storage");
  return *type;
}

TensorRef PickledTensors::rebuild_codes(const PickleNode& arguments, QuantizedType type) {
  Geometry geometry = pickled_geometry(arguments);
  if (type.codes_per_byte > 1) geometry = geometry_of_bytes(geometry, type.codes_per_byte);
  return view(arguments, type.codes, std::move(geometry));
}

TensorRef PickledTensors::view(const PickleNode& arguments, DType dtype, Geometry geometry) {
  if (folder_ == kTracedInputs) {
    const Geometry repeated{geometry.shape, Dims(geometry.shape.size(), 0), 0};
    return view_of_storage(Storage::of_weights(Tensor::zeros(dtype, {1})), repeated);
  }
  return view_of_storage(storage(storage_identity(arguments)[2].to_text(), dtype),
                         std::move(geometry));
}

std::shared_ptr<Storage> PickledTensors::storage(std::string_view key, DType dtype) {
  const std::string name = folder_ + "/" + std::string(key);
  std::shared_ptr<Storage>& known = storages_[name];
  // Empty tensors of any types may name the same storage.
  if (!known || archive_.size_of(name) == 0)
    known = Storage::of_weights(archive_.read_elements(name, dtype));
  if (known->dtype != dtype) {
    fail(ErrorKind::kUnsupported,
         "tensors of types {} and {} share their memory, which is not supported. Clone one of "
         "them, and save the model again.",
         dtype_name(known->dtype), dtype_name(dtype));
  }
  return known;
}

}  // namespace rush::torch
