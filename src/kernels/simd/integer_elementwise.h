#pragma once

#include "kernels/simd/integer_sums.h"

namespace rush::kernels::simd {

template <class T>
RUSH_INLINE T* row_of(const Plane& plane, int operand, int64_t row) {
  return static_cast<T*>(plane.operands[operand].data) + row * plane.operands[operand].row_stride;
}

// Encodes a row whose values come from `value_at(column, lanes)`.
template <class I, class Value>
RUSH_INLINE void encode_row(const typename I::Encoder& encoder, uint8_t* output, int64_t columns,
                            const Value& value_at) {
  using V = typename I::Floats;
  constexpr int kWidth = I::kVectors * I::kLanes;
  int64_t column = 0;
  for (; column + kWidth <= columns; column += kWidth) {
    V values[I::kVectors];
    RUSH_UNROLL for (int n = 0; n < I::kVectors; ++n) {
      values[n] = value_at(column + n * I::kLanes, kAll);
    }
    encoder.template store<I::kVectors>(output + column, values, kWidth);
  }
  for_vectors<V>(columns - column, [&](int64_t i, auto lanes) {
    const V value = value_at(column + i, lanes);
    encoder.template store<1>(output + column + i, &value,
                              static_cast<int>(smaller(I::kLanes, columns - column - i)));
  });
}

template <class I>
RUSH_KERNEL void quantize(const Plane& plane, float scale, const CodeRange& range) {
  using V = typename I::Floats;
  const typename I::Encoder encoder(range);
  const V divisor = V::splat(scale);
  for (int64_t row = 0; row < plane.rows; ++row) {
    const float* input = row_of<float>(plane, 1, row);
    encode_row<I>(encoder, row_of<uint8_t>(plane, 0, row), plane.columns,
                  [&](int64_t i, auto lanes) { return V::load(input + i, lanes) / divisor; });
  }
}

template <class I>
RUSH_KERNEL void dequantize(const Plane& plane, float scale, const CodeRange& range) {
  using V = typename I::Floats;
  const I zero = I::splat(range.zero);
  const uint8_t flip = range.flip;
  for (int64_t row = 0; row < plane.rows; ++row) {
    const uint8_t* input = row_of<uint8_t>(plane, 1, row);
    float* output = row_of<float>(plane, 0, row);
    for_vectors<V>(plane.columns, [&](int64_t i, auto lanes) {
      const I centred = I::load_codes(input + i, lanes, flip) - zero;
      (centred.to_floats() * V::splat(scale)).store(output + i, lanes);
    });
  }
}

template <class I>
RUSH_KERNEL void code_arithmetic(const Plane& plane, const CodeArithmetic& arithmetic) {
  using V = typename I::Floats;
  const CodeArithmetic how = arithmetic;  // which no store can then change
  const typename I::Encoder encoder(how.output);
  const bool moves[] = {plane.operands[1].column_stride != 0, plane.operands[2].column_stride != 0};
  for (int64_t row = 0; row < plane.rows; ++row) {
    const uint8_t* const inputs[] = {row_of<uint8_t>(plane, 1, row),
                                     row_of<uint8_t>(plane, 2, row)};
    const auto centred = [&](int side, int64_t i, auto lanes) {
      const CodeRange& range = how.inputs[side];
      const I codes = moves[side] ? I::load_codes(inputs[side] + i, lanes, range.flip)
                                  : I::splat(*inputs[side] ^ range.flip);
      return (codes - I::splat(range.zero)).to_floats();
    };
    encode_row<I>(
        encoder, row_of<uint8_t>(plane, 0, row), plane.columns, [&](int64_t i, auto lanes) {
          const V a = centred(0, i, lanes);
          const V b = centred(1, i, lanes);
          return how.multiplies ? a * b * V::splat(how.scales[0])
                                : a * V::splat(how.scales[0]) + b * V::splat(how.scales[1]);
        });
  }
}

template <class I>
RUSH_KERNEL void look_up(const Plane& plane, const uint8_t* table) {
  const int64_t columns = plane.columns;
  for (int64_t row = 0; row < plane.rows; ++row) {
    const uint8_t* input = row_of<uint8_t>(plane, 1, row);
    uint8_t* output = row_of<uint8_t>(plane, 0, row);
    int64_t i = 0;
    for (; i + I::kTableLanes <= columns; i += I::kTableLanes) {
      I::look_up(input + i, output + i, table);
    }
    for (; i < columns; ++i) output[i] = table[input[i]];
  }
}

}  // namespace rush::kernels::simd
