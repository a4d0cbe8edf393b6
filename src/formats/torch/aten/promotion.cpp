#include "formats/torch/aten/promotion.h"

#include <cmath>
#include <limits>

#include "formats/torch/scalar_type.h"

namespace rush::torch {
namespace {

// The others, such as uint32 and the floats of 8 bits, mix with hardly anything.
bool promotes_freely(DType dtype) {
  if (is_floating(dtype)) return dtype_size(dtype) > 1;
  return dtype != DType::kUint16 && dtype != DType::kUint32 && dtype != DType::kUint64;
}

DType type_of_number(const IValue& number) {
  if (number.is<bool>()) return DType::kBool;
  return number.is<double>() ? DType::kFloat32 : DType::kInt64;
}

// `weak` counts only if its category is higher.
DType prevailing_type(DType strong, DType weak) {
  if (strong == DType::kUnknown) return weak;
  return weak != DType::kUnknown && category_of(weak) > category_of(strong) ? weak : strong;
}

bool overflows(const IValue& number, DType dtype) {
  if (dtype == DType::kBool || number.is<bool>()) return false;
  const bool is_int = number.is<SymInt>();
  const double value = is_int ? static_cast<double>(number.to_sym().hint()) : number.to_double();
  if (is_floating(dtype)) return std::isfinite(value) && std::abs(value) > largest_finite(dtype);
  return visit_dtype(dtype, [&]<class T>(T) {
    const auto highest = static_cast<double>(std::numeric_limits<T>::max());
    // A negative int may wrap around in an unsigned type.
    const double lowest = std::is_unsigned_v<T> && is_int
                              ? -highest
                              : static_cast<double>(std::numeric_limits<T>::lowest());
    return std::isnan(value) || value < lowest || value > highest;
  });
}

}  // namespace

Category category_of(DType dtype) {
  if (dtype == DType::kBool) return Category::kBool;
  return is_floating(dtype) ? Category::kFloating : Category::kInteger;
}

double largest_finite(DType dtype) {
  if (dtype == DType::kFloat16) return 65504;
  if (dtype == DType::kBFloat16) return 0x1.FEp127;
  return dtype == DType::kFloat32 ? std::numeric_limits<float>::max()
                                  : std::numeric_limits<double>::max();
}

DType promote_types(DType a, DType b) {
  if (a == b) return a;
  if (category_of(a) < category_of(b)) std::swap(a, b);
  if (!promotes_freely(a) || !(promotes_freely(b) || (is_floating(a) && !is_floating(b)))) {
    fail(ErrorKind::kBadInput, "{} and {} have no common type. Convert one of them.", dtype_name(a),
         dtype_name(b));
  }
  if (category_of(a) != category_of(b)) return a;
  // float16 with bfloat16, or int8 with uint8.
  if (dtype_size(a) == dtype_size(b)) return is_floating(a) ? DType::kFloat32 : DType::kInt16;
  return dtype_size(a) > dtype_size(b) ? a : b;
}

DType result_type(Arguments operands) {
  DType with_axes = DType::kUnknown;
  DType without_axes = DType::kUnknown;
  DType numbers = DType::kUnknown;
  const auto include = [](DType& group, DType dtype) {
    group = group == DType::kUnknown ? dtype : promote_types(group, dtype);
  };
  for (const IValue& operand : operands) {
    if (operand.is_number()) {
      include(numbers, type_of_number(operand));
    } else if (!operand.is_none()) {
      const TensorRef& tensor = operand.to_tensor();
      include(tensor->rank() > 0 ? with_axes : without_axes, tensor->dtype());
    }
  }
  return prevailing_type(with_axes, prevailing_type(without_axes, numbers));
}

DType dtype_or(const IValue& argument, DType fallback) {
  return argument.is_none() ? fallback : real_dtype(argument.to_int());
}

ValueId convert(Recorder& r, ValueId value, DType to) {
  // Processors convert a float to 32 bits and then drop the upper ones, where a Cast saturates.
  if (is_floating(r.dtype(value)) && category_of(to) == Category::kInteger && dtype_size(to) < 4)
    value = r.cast(value, DType::kInt32);
  return r.cast(value, to);
}

ValueId operand_as(Recorder& r, const IValue& operand, DType dtype) {
  if (operand.is_none()) return kAbsent;
  return operand.is_number() ? r.scalar(operand, dtype) : convert(r, r.value(operand), dtype);
}

ValueId filling_as(Recorder& r, const IValue& operand, DType dtype) {
  if (operand.is_number() && overflows(operand, dtype)) {
    fail(ErrorKind::kBadInput, "{} cannot hold the number {}.", dtype_name(dtype),
         operand.to_double());
  }
  return operand_as(r, operand, dtype);
}

std::vector<ValueId> promoted(Recorder& r, Arguments operands) {
  const DType dtype = result_type(operands);
  std::vector<ValueId> values;
  values.reserve(operands.size());
  for (const IValue& operand : operands) values.push_back(operand_as(r, operand, dtype));
  return values;
}

void require_floating(DType dtype, std::string_view what) {
  if (!is_floating(dtype))
    fail(ErrorKind::kBadInput, "{} must be floating-point, not {}.", what, dtype_name(dtype));
}

void refuse_floating(DType dtype, std::string_view what) {
  if (is_floating(dtype))
    fail(ErrorKind::kBadInput, "{} must hold integers or bools, not {}.", what, dtype_name(dtype));
}

void refuse_bool(DType dtype, std::string_view what) {
  if (dtype == DType::kBool) fail(ErrorKind::kBadInput, "{} must hold numbers, not bools.", what);
}

}  // namespace rush::torch
