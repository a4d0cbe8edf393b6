#include "common/tensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "common/failure.h"
#include "common/text.h"

namespace rushlight::cli {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double from_float16(uint16_t bits) {
  const int exponent = (bits >> 10U) & 0x1f;
  const int fraction = bits & 0x3ff;
  double magnitude = std::ldexp(fraction + (exponent > 0 ? 0x400 : 0), std::max(exponent, 1) - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? kInfinity : kNan;
  return bits >= 0x8000 ? -magnitude : magnitude;
}

template <class T>
T element(const void* data, size_t index) {
  return static_cast<const T*>(data)[index];
}

}  // namespace

Signature signature_of(const Port& port) {
  return {std::string(port.name),
          port.dtype,
          port.has_shape,
          {port.shape.begin(), port.shape.end()},
          {port.dim_names.begin(), port.dim_names.end()}};
}

Signature signature_of(std::string_view name, const Value& tensor) {
  const Dims shape = tensor.shape();
  return {std::string(name),
          tensor.dtype(),
          true,
          {shape.begin(), shape.end()},
          std::vector<std::string>(shape.size())};
}

std::string format_shape(const Signature& signature) {
  if (!signature.has_shape) return "[...]";
  std::vector<std::string> dims;
  for (size_t axis = 0; axis < signature.shape.size(); ++axis) {
    const std::string& name = signature.dim_names[axis];
    const std::string free = name.empty() ? "?" : printable(name);
    dims.push_back(signature.shape[axis] < 0 ? free : std::to_string(signature.shape[axis]));
  }
  return fmt::format("[{}]", join(dims, ","));
}

std::string format_type(const Signature& signature) {
  return fmt::format("{} {}", rush_dtype_name(signature.dtype), format_shape(signature));
}

std::string format_names(std::span<const Port> ports) {
  std::vector<std::string> names;
  for (const Port& port : ports) names.push_back(quote(port.name));
  return names.empty() ? "none" : join(names);
}

bool is_floating(rush_dtype dtype) {
  return dtype == RUSH_FLOAT32 || dtype == RUSH_FLOAT64 || dtype == RUSH_FLOAT16 ||
         dtype == RUSH_BFLOAT16;
}

Numbers::Numbers(const Value& tensor)
    : data_(tensor.tensor().data), dtype_(tensor.dtype()), size_(tensor.element_count()) {}

double Numbers::operator[](size_t index) const {
  switch (dtype_) {
    case RUSH_FLOAT32:
      return element<float>(data_, index);
    case RUSH_FLOAT64:
      return element<double>(data_, index);
    case RUSH_FLOAT16:
      return from_float16(element<uint16_t>(data_, index));
    case RUSH_BFLOAT16:
      return std::bit_cast<float>(uint32_t{element<uint16_t>(data_, index)} << 16U);
    case RUSH_BOOL:
    case RUSH_UINT8:
      return element<uint8_t>(data_, index);
    case RUSH_INT8:
      return element<int8_t>(data_, index);
    case RUSH_UINT16:
      return element<uint16_t>(data_, index);
    case RUSH_INT16:
      return element<int16_t>(data_, index);
    case RUSH_UINT32:
      return element<uint32_t>(data_, index);
    case RUSH_INT32:
      return element<int32_t>(data_, index);
    case RUSH_UINT64:
      return static_cast<double>(element<uint64_t>(data_, index));
    case RUSH_INT64:
      return static_cast<double>(element<int64_t>(data_, index));
    case RUSH_DTYPE_UNKNOWN:
      break;
  }
  fail("the library gave a tensor of a type that this command does not know. Update the command.");
}

Statistics measure(const Numbers& numbers, size_t count) {
  Statistics result{.min = kInfinity, .max = -kInfinity};
  double sum = 0;
  for (size_t index = 0; index < count; ++index) {
    const double value = numbers[index];
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? result.nan : result.infinite);
      continue;
    }
    ++result.finite;
    sum += value;
    result.min = std::min(result.min, value);
    result.max = std::max(result.max, value);
  }
  result.mean = result.finite > 0 ? sum / static_cast<double>(result.finite) : kNan;
  if (result.finite == 0) result.min = result.max = kNan;
  return result;
}

}  // namespace rushlight::cli
