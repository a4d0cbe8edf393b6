#include "formats/quantized.h"

#include <utility>

#include "ops/align.h"
#include "ops/generic_conv.h"
#include "ops/quantize.h"

namespace rush::formats {
namespace {

using ops::Binary;

// The codes minus the zero point, which goes along `axis` if it is a vector.
ValueId centred(Composer& composer, const Quantized& value, int64_t axis, DType working) {
  const ValueId codes = composer.cast(value.codes, working);
  if (value.zero_point == kAbsent) return codes;
  const ValueId zero = composer.cast(value.zero_point, working);
  return composer.minus(codes, composer.add<ops::Align>({zero, codes}, axis));
}

}  // namespace

ValueId dequantize(Composer& composer, const Quantized& value) {
  return composer.add<ops::Dequantize>({value.codes, value.scale, value.zero_point},
                                       ops::Granularity{});
}

ValueId quantize(Composer& composer, ValueId real, const Encoding& encoding) {
  // Past an unsupported node there is no type to quantise to.
  if (encoding.dtype == DType::kUnknown) return composer.cast(real, encoding.dtype);
  return composer.add<ops::Quantize>({real, encoding.scale, encoding.zero_point},
                                     ops::Quantize::Target{encoding.dtype}, ops::Granularity{});
}

Quantized quantize_to_fit(Composer& composer, ValueId real) {
  const auto number = [&](double value) { return composer.number_like(value, real); };
  const ValueId low = composer.binary(
      Binary::Kind::kMin, composer.reduce(ops::Reduce::Kind::kMin, real, {}, false), number(0));
  const ValueId high = composer.binary(
      Binary::Kind::kMax, composer.reduce(ops::Reduce::Kind::kMax, real, {}, false), number(0));
  const ValueId scale = composer.where(composer.equal(low, high), number(1),
                                       composer.over(composer.minus(high, low), number(255)));
  const ValueId zero_point =
      quantize(composer, composer.unary(ops::Unary::Kind::kNegate, low), {DType::kUint8, scale});
  return {quantize(composer, real, {DType::kUint8, scale, zero_point}), scale, zero_point};
}

Sums multiply(Composer& composer, const Quantized& a, const Quantized& b) {
  constexpr int64_t kRows = -2;
  constexpr int64_t kColumns = -1;
  const bool real = is_floating(composer.dtype(a.codes)) || is_floating(composer.dtype(b.codes));
  const DType working = real ? DType::kFloat32 : DType::kInt32;
  const ValueId values = composer.matmul(centred(composer, a, kRows, working),
                                         centred(composer, b, kColumns, working));
  if (a.scale == kAbsent) return {values, kAbsent};
  // A column times a row: it has the axes of the sums, also where a factor is a vector.
  return {values, composer.matmul(composer.add<ops::Align>({a.scale, a.codes}, kRows),
                                  composer.add<ops::Align>({b.scale, b.codes}, kColumns))};
}

Sums convolve(Composer& composer, const Quantized& input, const Quantized& weights,
              ops::Window window, int64_t groups) {
  const ValueId values = composer.add<ops::GenericConv>(
      {centred(composer, input, 1, DType::kInt32), centred(composer, weights, 0, DType::kInt32)},
      std::move(window), groups);
  if (input.scale == kAbsent) return {values, kAbsent};
  const ValueId scale =
      composer.times(composer.reshape(input.scale, composer.ints({})), weights.scale);
  return {values, composer.add<ops::Align>({scale, values}, 1)};
}

ValueId dequantize(Composer& composer, const Sums& sums) {
  return composer.times(composer.cast(sums.values, DType::kFloat32), sums.scale);
}

// With one factor for all three scales, as integer kernels have it.
ValueId requantize(Composer& composer, const Sums& sums, const Encoding& encoding) {
  const ValueId factor =
      composer.over(sums.scale, composer.add<ops::Align>({encoding.scale, sums.values}, -1));
  return quantize(composer, dequantize(composer, Sums{sums.values, factor}),
                  {encoding.dtype, composer.number(1, DType::kFloat32), encoding.zero_point});
}

}  // namespace rush::formats
