#pragma once

// The numbers by which TorchScript knows dtypes and memory formats.

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/dtype.h"

namespace rush::torch {

struct ScalarType {
  DType dtype;  // of a complex type, that of each part
  bool complex = false;
};

// Both throw kUnsupported for a type that the other side lacks.
ScalarType scalar_type(int64_t number);
int64_t scalar_type_number(ScalarType type);
// The same as scalar_type, but complex types are refused.
DType real_dtype(int64_t number);

// The dtype of a quantised tensor: qint8, quint8, qint32, quint4x2 or quint2x4.
struct QuantizedType {
  DType codes;
  int64_t codes_per_byte = 1;

  bool operator==(const QuantizedType&) const = default;
};

// Empty for the number of any other dtype.
std::optional<QuantizedType> quantized_type(int64_t number);
// Throws kBadInput if there is none with such codes.
int64_t quantized_type_number(QuantizedType type);

enum class MemoryFormat : uint8_t { kContiguous, kPreserve, kChannelsLast, kChannelsLast3d };

}  // namespace rush::torch
