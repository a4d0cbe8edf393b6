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
// By number.
constexpr Facts kTypes[] = {
    kUnknown,
    {DType::kFloat32, "float32", 32, true},
    {DType::kUint8, "uint8", 8, false},
    {DType::kInt8, "int8", 8, false},
    {DType::kUint16, "uint16", 16, false},
    {DType::kInt16, "int16", 16, false},
    {DType::kInt32, "int32", 32, false},
    {DType::kInt64, "int64", 64, false},
    {DType::kString, "string", 8 * sizeof(Text), false},
    {DType::kBool, "bool", 8, false},
    {DType::kFloat16, "float16", 16, true},
    {DType::kFloat64, "float64", 64, true},
    {DType::kUint32, "uint32", 32, false},
    {DType::kUint64, "uint64", 64, false},
    kUnknown,  // complex64
    kUnknown,  // complex128
    {DType::kBFloat16, "bfloat16", 16, true},
    {DType::kFloat8E4M3, "float8_e4m3fn", 8, true},
    {DType::kFloat8E4M3Fnuz, "float8_e4m3fnuz", 8, true},
    {DType::kFloat8E5M2, "float8_e5m2", 8, true},
    {DType::kFloat8E5M2Fnuz, "float8_e5m2fnuz", 8, true},
    {DType::kUint4, "uint4", 4, false},
    {DType::kInt4, "int4", 4, false},
    {DType::kFloat4E2M1, "float4_e2m1fn", 4, true},
    {DType::kFloat8E8M0, "float8_e8m0fnu", 8, true},
    {DType::kUint2, "uint2", 2, false},
    {DType::kInt2, "int2", 2, false},
    {DType::kFloat6E2M3, "float6_e2m3fn", 6, true},
    {DType::kFloat6E3M2, "float6_e3m2fn", 6, true},
};

const Facts& facts_of(int64_t number) {
  return number >= 0 && number < std::ssize(kTypes) ? kTypes[number] : kUnknown;
}

const Facts& facts_of(DType dtype) { return facts_of(static_cast<int64_t>(dtype)); }

}  // namespace

DType dtype_from_number(int64_t number) { return facts_of(number).dtype; }
std::string_view dtype_name(DType dtype) { return facts_of(dtype).name; }
size_t dtype_size(DType dtype) { return (facts_of(dtype).bits + 7) / 8; }
size_t value_bits(DType dtype) { return facts_of(dtype).bits; }
bool is_floating(DType dtype) { return facts_of(dtype).floating; }

void fail_no_arithmetic(DType dtype) {
  fail(ErrorKind::kUnsupported, "on {}, which has no arithmetic; cast it first", dtype_name(dtype));
}

}  // namespace rush
