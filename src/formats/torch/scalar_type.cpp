#include "formats/torch/scalar_type.h"

#include "base/error.h"

namespace rush::torch {
namespace {

struct NumberedType {
  int64_t number;
  ScalarType type;
};

constexpr NumberedType kScalarTypes[] = {
    {0, {DType::kUint8}},           {1, {DType::kInt8}},
    {2, {DType::kInt16}},           {3, {DType::kInt32}},
    {4, {DType::kInt64}},           {5, {DType::kFloat16}},
    {6, {DType::kFloat32}},         {7, {DType::kFloat64}},
    {8, {DType::kFloat16, true}},   {9, {DType::kFloat32, true}},
    {10, {DType::kFloat64, true}},  {11, {DType::kBool}},
    {15, {DType::kBFloat16}},       {23, {DType::kFloat8E5M2}},
    {24, {DType::kFloat8E4M3}},     {25, {DType::kFloat8E5M2Fnuz}},
    {26, {DType::kFloat8E4M3Fnuz}}, {27, {DType::kUint16}},
    {28, {DType::kUint32}},         {29, {DType::kUint64}},
};

struct NumberedQuantizedType {
  int64_t number;
  QuantizedType type;
};

constexpr NumberedQuantizedType kQuantizedTypes[] = {
    {12, {DType::kInt8}},     {13, {DType::kUint8}},    {14, {DType::kInt32}},
    {16, {DType::kUint8, 2}}, {17, {DType::kUint8, 4}},
};

}  // namespace

ScalarType scalar_type(int64_t number) {
  for (const NumberedType& known : kScalarTypes) {
    if (known.number == number) return known.type;
  }
  if (quantized_type(number))
    fail(ErrorKind::kUnsupported, "a quantised dtype is not supported here.");
  fail(ErrorKind::kUnsupported, "PyTorch's dtype number {} is not supported.", number);
}

int64_t scalar_type_number(ScalarType type) {
  for (const NumberedType& known : kScalarTypes) {
    if (known.type.dtype == type.dtype && known.type.complex == type.complex) return known.number;
  }
  fail(ErrorKind::kUnsupported, "PyTorch has no {}{} tensors. Convert it to another type.",
       type.complex ? "complex " : "", dtype_name(type.dtype));
}

DType real_dtype(int64_t number) {
  const ScalarType type = scalar_type(number);
  if (type.complex) fail(ErrorKind::kUnsupported, "a complex dtype is not supported here.");
  return type.dtype;
}

std::optional<QuantizedType> quantized_type(int64_t number) {
  for (const NumberedQuantizedType& known : kQuantizedTypes) {
    if (known.number == number) return known.type;
  }
  return std::nullopt;
}

int64_t quantized_type_number(QuantizedType type) {
  for (const NumberedQuantizedType& known : kQuantizedTypes) {
    if (known.type == type) return known.number;
  }
  fail(ErrorKind::kBadInput, "a quantised tensor's codes are int8, uint8 or int32, not {}.",
       dtype_name(type.codes));
}

}  // namespace rush::torch
