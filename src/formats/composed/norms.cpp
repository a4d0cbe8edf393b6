#include "formats/composed/norms.h"

namespace rush::formats {
namespace {

using ops::Reduce;

ValueId reduce_over(Composer& c, Reduce::Kind kind, ValueId input, ValueId axes) {
  return c.add<Reduce>({input, axes}, kind, Reduce::Default::kAll, /*keep=*/true);
}

ValueId standardised(Composer& c, const Moments& measured, double epsilon) {
  return c.over(measured.centred, deviation(c, measured.variance, epsilon));
}

ValueId scaled_and_shifted(Composer& c, ValueId input, const Affine& affine) {
  const ValueId scaled = c.times(input, affine.scale);
  return affine.shift != kAbsent ? c.plus(scaled, affine.shift) : scaled;
}

// [batch, channels, all the rest]. A list has one channel.
ValueId by_channel(Composer& c, ValueId input) {
  const ValueId leading = c.crop(c.concat({c.shape(input), c.ints({1})}), 0, 0, 2);
  return c.reshape(input, c.concat({leading, c.ints({-1})}));
}

// A list as a column that goes with the result of by_channel.
ValueId column(Composer& c, ValueId list, ValueId channels) {
  return c.reshape(list, c.concat({c.size(channels, 1), c.ints({1})}));
}

ValueId finish_channels(Composer& c, ValueId channels, const Affine& affine, ValueId original) {
  const Affine columns{column(c, affine.scale, channels), column(c, affine.shift, channels)};
  return c.reshape(scaled_and_shifted(c, channels, columns), c.shape(original));
}

}  // namespace

Moments moments(Composer& c, ValueId input, ValueId axes, ops::LayerNorm::Kind kind) {
  Moments result{.mean = kAbsent, .centred = input};
  if (kind == ops::LayerNorm::Kind::kCentred) {
    result.mean = reduce_over(c, Reduce::Kind::kMean, input, axes);
    result.centred = c.minus(input, result.mean);
  }
  result.variance =
      reduce_over(c, Reduce::Kind::kMean, c.times(result.centred, result.centred), axes);
  return result;
}

ValueId deviation(Composer& c, ValueId variance, double epsilon) {
  return c.activate(c.plus(variance, c.number_like(epsilon, variance)), {kernels::Function::kSqrt});
}

ValueId axes_from(Composer& c, ValueId input, int64_t first) {
  const ValueId axes = c.range(c.shape(c.shape(input)));
  // Unlike a slice, a gather refuses an axis that is out of range.
  return c.slice(axes, 0, c.gather(axes, c.ints({first}), 0), c.ints({Composer::kEnd}));
}

ValueId layer_norm(Composer& c, ValueId input, const Affine& affine, int64_t axis, double epsilon,
                   ops::LayerNorm::Kind kind) {
  if (c.dtype(input) == DType::kFloat32) {
    return c.add<ops::LayerNorm>({input, affine.scale, affine.shift}, axis,
                                 static_cast<float>(epsilon), kind);
  }
  const Moments measured = moments(c, input, axes_from(c, input, axis), kind);
  return scaled_and_shifted(c, standardised(c, measured, epsilon), affine);
}

ValueId group_norm(Composer& c, ValueId input, const Affine& affine, int64_t groups,
                   double epsilon) {
  if (c.dtype(input) == DType::kFloat32) {
    return c.add<ops::ChannelNorm>({input, affine.scale, affine.shift}, static_cast<float>(epsilon),
                                   groups);
  }
  const ValueId channels = by_channel(c, input);
  const ValueId grouping =
      groups == ops::ChannelNorm::kGroupPerChannel ? c.ints({-1, 1}) : c.ints({groups, -1});
  const ValueId grouped =
      c.reshape(channels, c.concat({c.size(channels, 0), grouping, c.size(channels, 2)}));
  const ValueId standard = standardised(c, moments(c, grouped, c.ints({2, 3})), epsilon);
  return finish_channels(c, c.reshape(standard, c.shape(channels)), affine, input);
}

ValueId batch_norm(Composer& c, ValueId input, const Affine& affine, ValueId mean, ValueId variance,
                   double epsilon) {
  if (c.dtype(input) == DType::kFloat32) {
    return c.add<ops::ChannelNorm>({input, affine.scale, affine.shift, mean, variance},
                                   static_cast<float>(epsilon));
  }
  const ValueId channels = by_channel(c, input);
  const Moments stored{.centred = c.minus(channels, column(c, mean, channels)),
                       .variance = column(c, variance, channels)};
  return finish_channels(c, standardised(c, stored, epsilon), affine, input);
}

Moments batch_moments(Composer& c, ValueId input) {
  const Moments measured = moments(c, by_channel(c, input), c.ints({0, 2}));
  return {c.squeeze(measured.mean, {0, 2}), measured.centred, c.squeeze(measured.variance, {0, 2})};
}

ValueId softmax(Composer& c, ValueId input, int64_t axis, bool logarithm,
                ops::Softmax::Extent extent) {
  if (c.dtype(input) == DType::kFloat32) {
    return c.add<ops::Softmax>({input}, axis, extent, logarithm);
  }
  const ValueId axes =
      extent == ops::Softmax::Extent::kOneAxis ? c.ints({axis}) : axes_from(c, input, axis);
  const ValueId shifted = c.minus(input, reduce_over(c, Reduce::Kind::kMax, input, axes));
  const ValueId powers = c.activate(shifted, {kernels::Function::kExp});
  const auto sum = [&](ValueId terms) { return reduce_over(c, Reduce::Kind::kSum, terms, axes); };
  if (!logarithm) return c.over(powers, sum(powers));
  // The largest elements' ones are summed apart, where they cannot swallow a tiny rest.
  const ValueId ones = c.cast(c.equal(shifted, c.number_like(0, input)), c.dtype(input));
  const ValueId above_one =
      c.plus(sum(c.minus(powers, ones)), c.minus(sum(ones), c.number_like(1, input)));
  return c.minus(shifted, c.unary(ops::Unary::Kind::kLog1p, above_one));
}

}  // namespace rush::formats
