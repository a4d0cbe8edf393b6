#include "common/tensors.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/failure.h"
#include "common/text.h"

namespace rushlight::cli {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// float32 holds every number of 16 bits or fewer.
Value as_floats(const Value& tensor) {
  const rush_dtype dtype = tensor.dtype();
  if (dtype == RUSH_STRING) {
    fail("the output holds strings, not numbers. Write it to a .npy or .npz file.");
  }
  if (dtype == RUSH_FLOAT32 || dtype == RUSH_FLOAT64) return tensor;
  return tensor.converted(rush_dtype_bits(dtype) <= 16 ? RUSH_FLOAT32 : RUSH_FLOAT64);
}

}  // namespace

Signature signature_of(const Port& port) {
  return {std::string(port.name),
          port.dtype,
          port.has_shape,
          {port.shape.begin(), port.shape.end()},
          {port.dim_names.begin(), port.dim_names.end()},
          port.sequence,
          port.optional};
}

Signature signature_of(std::string_view name, const Value& value) {
  if (value.kind() != RUSH_VALUE_TENSOR) {
    Signature signature;
    signature.name = name;
    signature.dtype = value.item_count() > 0 ? value.item(0).dtype() : RUSH_DTYPE_UNKNOWN;
    signature.has_shape = false;
    signature.optional = value.kind() == RUSH_VALUE_NONE;
    signature.sequence = !signature.optional;
    return signature;
  }
  const Dims shape = value.shape();
  return {std::string(name),
          value.dtype(),
          true,
          {shape.begin(), shape.end()},
          std::vector<std::string>(shape.size())};
}

std::vector<NamedTensor> tensors_of(std::string_view name, const Value& value) {
  if (value.kind() == RUSH_VALUE_TENSOR) return {{std::string(name), value}};
  std::vector<NamedTensor> items(value.item_count());
  for (size_t index = 0; index < items.size(); ++index) {
    items[index] = {fmt::format("{}.{}", name, index), value.item(index)};
  }
  return items;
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

std::string format_kind(const Signature& signature) {
  return fmt::format("{}{}{}", signature.optional ? "optional " : "",
                     signature.sequence ? "sequence of " : "", rush_dtype_name(signature.dtype));
}

std::string format_type(const Signature& signature) {
  return fmt::format("{} {}", format_kind(signature), format_shape(signature));
}

std::string format_names(std::span<const Port> ports) {
  std::vector<std::string> names;
  for (const Port& port : ports) names.push_back(quote(port.name));
  return names.empty() ? "none" : join(names);
}

bool is_floating(rush_dtype dtype) { return dtype_name(dtype).find("float") != std::string::npos; }

rush_dtype storable_type(rush_dtype dtype) {
  if (dtype < RUSH_BFLOAT16) return dtype;
  return is_floating(dtype) ? RUSH_FLOAT32 : RUSH_INT8;
}

Numbers::Numbers(const Value& tensor)
    : tensor_(as_floats(tensor)),
      data_(tensor_.tensor().data),
      single_(tensor_.dtype() == RUSH_FLOAT32),
      size_(tensor_.element_count()) {}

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
