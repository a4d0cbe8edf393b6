#pragma once

// Element-wise operators from 8-bit codes to 8-bit codes.

#include <array>

#include "ops/code_format.h"
#include "ops/elementwise.h"

namespace rush::ops {

// A sum, a difference or a product of two tensors.
struct IntegerBinary final : Elementwise {
  IntegerBinary(Binary::Kind kind, const CodeFormat& a, const CodeFormat& b,
                const CodeFormat& result, const kernels::CodeRange& range);
  DType result_dtype(std::span<const DType> /*inputs*/) const override { return result_type; }
  void plan(StepBuilder& builder) const override;

  DType result_type;
  kernels::CodeArithmetic arithmetic;
};

// Any function of one code.
struct LookUp final : Elementwise {
  using Table = std::array<uint8_t, 256>;  // by the input's byte

  LookUp(DType result, const Table& entries) : result_type(result), table(entries) {}
  DType result_dtype(std::span<const DType> /*inputs*/) const override { return result_type; }
  void plan(StepBuilder& builder) const override;

  DType result_type;
  Table table;
};

}  // namespace rush::ops
