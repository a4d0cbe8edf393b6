#include "formats/onnx/tensor_reader.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/memory.h"
#include "formats/identify.h"

namespace rush::formats::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

namespace fs = std::filesystem;

struct TypeName {
  int64_t first;
  int64_t last;
  std::string_view name;
};
constexpr TypeName kMissingTypes[] = {{8, 8, "string"}, {14, 15, "complex"}, {17, 20, "float8"},
                                      {21, 22, "int4"}, {23, 23, "float4"},  {24, 24, "float8"},
                                      {25, 26, "int2"}};

void check_size(const TensorType& type, size_t given, size_t wanted, std::string_view unit) {
  if (given == wanted) return;
  fail(ErrorKind::kDamaged, "it holds {} {}, but {} {} needs {}.", given, unit,
       dtype_name(type.dtype), to_string(type.shape), wanted);
}

Tensor copy_of(const TensorType& type, Bytes bytes, const MappedFile* file) {
  check_size(type, bytes.size(), type.bytes(), "bytes");
  // Most are weights, which are let go as soon as they are packed.
  Tensor tensor{type, dense_strides(type.shape), allocate_briefly(type.bytes())};
  std::ranges::copy(bytes, tensor.data());
  if (file != nullptr) file->release(bytes);
  return tensor;
}

// Each of `ints` holds one element in its low bytes.
Tensor narrowed(const TensorType& type, const Dims& ints) {
  check_size(type, ints.size(), type.count(), "elements");
  Tensor tensor = Tensor::empty(type.dtype, type.shape);
  const size_t size = dtype_size(type.dtype);
  for (size_t i = 0; i < ints.size(); ++i) std::memcpy(tensor.data() + i * size, &ints[i], size);
  return tensor;
}

std::string_view external_entry(const TensorProto& proto, std::string_view key) {
  const auto found = std::ranges::find(proto.external, key, &KeyValue::key);
  return found != proto.external.end() ? found->value : std::string_view();
}

uint64_t external_number(const TensorProto& proto, std::string_view key, uint64_t fallback) {
  const std::string_view text = external_entry(proto, key);
  const char* begin = std::to_address(text.begin());
  const char* end = begin + text.size();
  if (!text.empty() &&
      std::from_chars(begin, end, fallback) != std::from_chars_result{end, std::errc{}}) {
    fail(ErrorKind::kDamaged, "its {} is {}, not a number.", key, quote(text));
  }
  return fallback;
}

fs::path path_of(std::string_view utf8) { return std::u8string(utf8.begin(), utf8.end()); }

}  // namespace

DType dtype_from_onnx(int64_t data_type) {
  const DType dtype = dtype_from_number(data_type);
  if (dtype != DType::kUnknown) return dtype;
  if (data_type <= 0) fail(ErrorKind::kDamaged, "it has no element type.");
  for (const TypeName& type : kMissingTypes) {
    if (data_type >= type.first && data_type <= type.last)
      fail(ErrorKind::kUnsupported, "of type {}", type.name);
  }
  fail(ErrorKind::kUnsupported, "of type number {}", data_type);
}

Tensor TensorReader::read(const TensorProto& proto) {
  const TensorType type{dtype_from_onnx(proto.data_type), proto.dims};
  if (std::ranges::any_of(type.shape, [](int64_t size) { return size < 0; })) {
    fail(ErrorKind::kDamaged, "its shape {} has a negative dimension.", to_string(type.shape));
  }
  check_shape(type.shape);
  if (proto.is_external) return read_external(proto, type);
  if (!proto.raw.empty()) return copy_of(type, std::as_bytes(std::span(proto.raw)), source_.file);
  if (type.dtype == DType::kFloat32)
    return copy_of(type, std::as_bytes(std::span(proto.floats)), nullptr);
  if (type.dtype == DType::kFloat64)
    return copy_of(type, std::as_bytes(std::span(proto.doubles)), nullptr);
  return narrowed(type, proto.ints);
}

Tensor TensorReader::read_external(const TensorProto& proto, const TensorType& type) {
  const std::string_view location = external_entry(proto, "location");
  const MappedFile& file = open_beside(location);
  const uint64_t offset = external_number(proto, "offset", 0);
  const uint64_t length = external_number(proto, "length", type.bytes());
  if (offset > file.bytes().size() || length > file.bytes().size() - offset) {
    fail(ErrorKind::kDamaged,
         "the weight file {} is cut off after {} bytes, or belongs to another model.",
         quote(location), file.bytes().size());
  }
  return copy_of(type, file.bytes().subspan(offset, length), &file);
}

const MappedFile& TensorReader::open_beside(std::string_view location) {
  if (const auto found = weight_files_.find(location); found != weight_files_.end())
    return found->second;
  if (source_.file == nullptr) {
    fail(ErrorKind::kNotFound,
         "the weights are in a separate file, {}, which a model in memory cannot reach. Load the "
         "model by its path, or export it with external_data=False.",
         quote(location));
  }
  const fs::path relative = path_of(location).lexically_normal();
  if (relative.empty() || relative.has_root_path() || *relative.begin() == "..") {
    fail(ErrorKind::kDamaged, "the weight file {} is not inside the model's folder.",
         quote(location));
  }
  const std::u8string path = (path_of(source_.path).parent_path() / relative).u8string();
  try {
    MappedFile file(std::string(path.begin(), path.end()));
    refuse_failed_download(file.bytes());
    return weight_files_.emplace(location, std::move(file)).first->second;
  } catch (Error& error) {
    error.add_place("the weight file " + quote(location));
    if (error.kind() != ErrorKind::kNotFound) throw;
    fail(ErrorKind::kNotFound,
         "the weight file {} cannot be opened. It must stay in the model's folder under that name: "
         "copy it there too.",
         quote(location));
  }
}

}  // namespace rush::formats::onnx
