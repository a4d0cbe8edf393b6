#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace rush {

// The numbers are ONNX's and the C ABI's.
enum class DType : uint8_t {
  kUnknown = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kBFloat16 = 16,
  kFloat8E4M3 = 17,
  kFloat8E4M3Fnuz = 18,
  kFloat8E5M2 = 19,
  kFloat8E5M2Fnuz = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2M1 = 23,
  kFloat8E8M0 = 24,
  kUint2 = 25,
  kInt2 = 26,
  kFloat6E2M3 = 27,
  kFloat6E3M2 = 28,
};

// An element of type kString: UTF-8 that the tensor's memory keeps alive. All zeros is "".
struct Text {
  const char* data;
  size_t size;

  std::string_view view() const { return {data, size}; }
};

// kUnknown for a number that names no type.
DType dtype_from_number(int64_t number);
// NumPy's name; the view ends in a zero byte.
std::string_view dtype_name(DType dtype);
// The bytes that an element takes. One narrower than a byte has a byte to itself, as in NumPy, so
// that strides can reach it; it lies in the low bits, and the others are ignored.
size_t dtype_size(DType dtype);
// The bits of it that hold the value.
size_t value_bits(DType dtype);
bool is_floating(DType dtype);
inline bool is_half(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBFloat16; }

[[noreturn]] void fail_no_arithmetic(DType dtype);

// Calls `visit(T{})` with the C++ type of `dtype`. Bool is visited as uint8_t, since a caller's
// byte may hold anything.
template <class Visit>
decltype(auto) visit_dtype(DType dtype, const Visit& visit) {
  switch (dtype) {  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type.
    case DType::kFloat32:
      return visit(float{});
    case DType::kFloat64:
      return visit(double{});
    case DType::kBool:
    case DType::kUint8:
      return visit(uint8_t{});
    case DType::kInt8:
      return visit(int8_t{});
    case DType::kUint16:
      return visit(uint16_t{});
    case DType::kInt16:
      return visit(int16_t{});
    case DType::kUint32:
      return visit(uint32_t{});
    case DType::kInt32:
      return visit(int32_t{});
    case DType::kUint64:
      return visit(uint64_t{});
    case DType::kInt64:
      return visit(int64_t{});
    default:
      fail_no_arithmetic(dtype);
  }  // NOLINTEND(bugprone-branch-clone)
}

}  // namespace rush
