#include "base/dtype.h"

#include "base/error.h"

namespace rush {
namespace {

struct Facts {
  DType dtype;
  std::string_view name;
  size_t bits;
  bool floating;
};

constexpr Facts kUnknown = {DType::kUnknown, "unknown", 0, false};
constexpr Facts kTypes[] = {
    {DType::kFloat32, "float32", 32, true},   {DType::kInt64, "int64", 64, false},
    {DType::kInt32, "int32", 32, false},      {DType::kBool, "bool", 8, false},
    {DType::kUint8, "uint8", 8, false},       {DType::kInt8, "int8", 8, false},
    {DType::kUint16, "uint16", 16, false},    {DType::kInt16, "int16", 16, false},
    {DType::kUint32, "uint32", 32, false},    {DType::kUint64, "uint64", 64, false},
    {DType::kFloat64, "float64", 64, true},   {DType::kFloat16, "float16", 16, true},
    {DType::kBFloat16, "bfloat16", 16, true},
};

const Facts& facts_of(int64_t number) {
  for (const Facts& facts : kTypes) {
    if (static_cast<int64_t>(facts.dtype) == number) return facts;
  }
  return kUnknown;
}

const Facts& facts_of(DType dtype) { return facts_of(static_cast<int64_t>(dtype)); }

}  // namespace

DType dtype_from_number(int64_t number) { return facts_of(number).dtype; }
std::string_view dtype_name(DType dtype) { return facts_of(dtype).name; }
size_t dtype_bits(DType dtype) { return facts_of(dtype).bits; }
bool is_floating(DType dtype) { return facts_of(dtype).floating; }

void fail_no_arithmetic(DType dtype) {
  fail(ErrorKind::kUnsupported,
       "arithmetic on {} is not supported. Export the model in float32 (model.float()).",
       dtype_name(dtype));
}

}  // namespace rush
