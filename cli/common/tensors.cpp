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

bool is_number(rush_value_kind kind) {
  return kind == RUSH_VALUE_BOOL || kind == RUSH_VALUE_INT || kind == RUSH_VALUE_FLOAT;
}

template <class T>
Value packed_as(std::span<const Value> numbers, Dims shape, T (Value::*read)() const) {
  Value tensor = Value::zeros(dtype_of<T>(), shape);
  std::ranges::transform(numbers, tensor.elements<T>().begin(), read);
  return tensor;
}

// They are all of one kind.
Value packed(std::span<const Value> numbers, Dims shape) {
  if (numbers[0].kind() == RUSH_VALUE_BOOL) return packed_as(numbers, shape, &Value::as_bool);
  if (numbers[0].kind() == RUSH_VALUE_INT) return packed_as(numbers, shape, &Value::as_int);
  return packed_as(numbers, shape, &Value::as_float);
}

std::string item_label(const Value& container, size_t index) {
  if (!container.field_name(index).empty()) return std::string(container.field_name(index));
  if (container.kind() != RUSH_VALUE_DICT) return std::to_string(index);
  // As Python prints them.
  const Value key = container.key(index);
  if (key.kind() == RUSH_VALUE_STRING) return std::string(key.as_string());
  if (key.kind() == RUSH_VALUE_INT) return std::to_string(key.as_int());
  if (key.kind() == RUSH_VALUE_BOOL) return key.as_bool() ? "True" : "False";
  if (key.kind() != RUSH_VALUE_FLOAT) return std::to_string(index);
  const std::string number = fmt::format("{}", key.as_float());
  return parse_integer(number) ? number + ".0" : number;
}

void gather_tensors(const std::string& name, const Value& value, std::vector<NamedTensor>& found) {
  if (value.kind() == RUSH_VALUE_TENSOR) return found.push_back({name, value});
  if (value.kind() == RUSH_VALUE_STRING)
    return found.push_back({name, Value::strings({value.as_string()}, {})});
  if (is_number(value.kind())) return found.push_back({name, packed({&value, 1}, {})});
  std::vector<Value> items(value.item_count());
  for (size_t index = 0; index < items.size(); ++index) items[index] = value.item(index);
  const auto is_like_first = [&](const Value& item) { return item.kind() == items[0].kind(); };
  if (value.kind() == RUSH_VALUE_LIST && !items.empty() && is_number(items[0].kind()) &&
      std::ranges::all_of(items, is_like_first)) {
    const int64_t shape[] = {std::ssize(items)};
    return found.push_back({name, packed(items, shape)});
  }
  for (size_t index = 0; index < items.size(); ++index)
    gather_tensors(fmt::format("{}.{}", name, item_label(value, index)), items[index], found);
}

}  // namespace

Signature signature_of(const Port& port) {
  return {std::string(port.name),
          port.dtype,
          port.has_shape,
          {port.shape.begin(), port.shape.end()},
          {port.dim_names.begin(), port.dim_names.end()},
          port.sequence,
          port.optional,
          std::string(port.type),
          port.has_default};
}

Signature signature_of(std::string_view name, const Value& tensor) {
  const Dims shape = tensor.shape();
  return {std::string(name),
          tensor.dtype(),
          true,
          {shape.begin(), shape.end()},
          std::vector<std::string>(shape.size())};
}

std::vector<NamedTensor> tensors_of(std::string_view name, const Value& value) {
  std::vector<NamedTensor> found;
  gather_tensors(std::string(name), value, found);
  return found;
}

std::string format_shape(const Signature& signature) {
  if (!signature.type.empty()) return "";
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
  if (!signature.type.empty()) return printable(signature.type);
  return fmt::format(
      "{}{}{}", signature.optional ? "optional " : "", signature.sequence ? "sequence of " : "",
      signature.dtype == RUSH_DTYPE_UNKNOWN ? "Tensor" : rush_dtype_name(signature.dtype));
}

std::string format_type(const Signature& signature) {
  if (!signature.type.empty()) return format_kind(signature);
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
