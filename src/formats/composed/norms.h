#pragma once

// Norms and softmax, on float32 or float64. The first has kernels; the second is arithmetic.

#include "formats/composer.h"
#include "ops/normalize.h"

namespace rush::formats {

// The axes stay, with size 1.
struct Moments {
  ValueId mean;
  ValueId centred;
  ValueId variance;
};

// `axes` is a list; an empty one means all. With Kind::kRms the mean is absent and counts as 0.
Moments moments(Composer& c, ValueId input, ValueId axes,
                ops::LayerNorm::Kind kind = ops::LayerNorm::Kind::kCentred);
// sqrt(variance + epsilon)
ValueId deviation(Composer& c, ValueId variance, double epsilon);
// The list of the axes from `first` on.
ValueId axes_from(Composer& c, ValueId input, int64_t first);

struct Affine {
  ValueId scale;
  ValueId shift = kAbsent;
};

ValueId layer_norm(Composer& c, ValueId input, const Affine& affine, int64_t axis, double epsilon,
                   ops::LayerNorm::Kind kind = ops::LayerNorm::Kind::kCentred);

// These take [batch, channels, ...], and one scale and one shift for each channel.
// `groups` may be ops::ChannelNorm::kGroupPerChannel.
ValueId group_norm(Composer& c, ValueId input, const Affine& affine, int64_t groups,
                   double epsilon);
// The statistics are lists, and so are those that batch_moments measures.
ValueId batch_norm(Composer& c, ValueId input, const Affine& affine, ValueId mean, ValueId variance,
                   double epsilon);
Moments batch_moments(Composer& c, ValueId input);

ValueId softmax(Composer& c, ValueId input, int64_t axis, bool logarithm,
                ops::Softmax::Extent extent = ops::Softmax::Extent::kOneAxis);

}  // namespace rush::formats
