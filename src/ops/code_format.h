#pragma once

// What the operators on 8-bit codes share.

#include "kernels/integer_kernels.h"
#include "ops/op.h"

namespace rush::ops {

inline bool is_byte_code(DType dtype) { return dtype == DType::kUint8 || dtype == DType::kInt8; }

// Codes that stand for (code - zero) * scale.
struct CodeFormat {
  DType dtype = DType::kUint8;
  float scale = 1;
  int32_t zero = 0;

  kernels::CodeRange range() const;
  // The codes that real numbers within these bounds come to.
  kernels::CodeRange range(float low, float high) const;
};

// The type of codes that the processor's kernels multiply.
DType native_code_type(const Cpu& cpu);
// What is added to a code of another type to make it one of those.
int32_t native_code_offset(const Cpu& cpu, DType dtype);

struct CodePadding {
  // For each axis of the tensor; empty for none.
  Dims before;
  Dims after;
  int64_t groups = 1;
  int64_t channel_multiple = 1;  // in each group
  Address zero;                  // the zero point that fills it, an int32; nowhere for 0
};

// A tensor in native codes, padded, and with its channels together. It is copied only if need be.
View native_codes(StepBuilder& builder, const View& input, size_t channel_axis,
                  const CodePadding& padding);

}  // namespace rush::ops
