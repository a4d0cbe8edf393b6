#pragma once

// What the lowerings of layers share.

#include <initializer_list>
#include <string_view>

#include "formats/torch/aten/shaping.h"

namespace rush::torch {

// These throw kBadInput. `meaning` spells the axes out: "[batch,tokens]".
void expect_rank(const TensorRef& tensor, size_t rank, std::string_view meaning);
void expect_rank_from(const TensorRef& tensor, size_t least, std::string_view meaning);
// Layers promote nothing. None has any type.
void expect_one_dtype(const TensorRef& tensor, std::initializer_list<IValue> others);

// A list with an entry for each of `axes`, or with one for them all.
Dims for_each_axis(const IValue& list, size_t axes, std::string_view name);
// Pads for both ends of each axis, as an ops::Window has them.
Dims on_both_sides(const Dims& pads);

// Whether PyTorch takes an image's channels to be last, and gives results that lie so too.
inline bool suggests_channels_last(const TensorRef& image) {
  return !suggested_order(image).empty();
}
TensorRef image_tensor(Recorder& r, ValueId elements, bool channels_last);

// The input of a layer that takes [batch, channels, ...], where the batch may be left out.
class ImageBatch {
 public:
  ImageBatch(Recorder& r, const TensorRef& input, size_t spatial_axes);

  ValueId value() const { return value_; }
  // A result in the input's form.
  TensorRef restore(ValueId result, bool force_channels_last = false) const;

 private:
  Recorder& r_;
  bool batched_;
  bool channels_last_;
  ValueId value_;
};

// How many pixels each of [batch, channels, ...] has.
SymInt plane_size(Recorder& r, ValueId images);
// input x weight^T + bias, which may be absent.
ValueId linear_map(Recorder& r, ValueId input, ValueId weight, ValueId bias);
// The p-norm over some axes.
TensorRef norm_over(Recorder& r, const TensorRef& tensor, const IValue& p, const Dims& axes,
                    bool keep_dims);
// A size as a number that `other` can be combined with.
ValueId size_like(Recorder& r, const SymInt& size, ValueId other);

// What `derive` makes of a tensor and a setting; for weights it is made once, and kept.
using Derivation = ValueId (*)(Recorder& r, ValueId tensor, int64_t setting);
TensorRef derived(Recorder& r, Derivation derive, const TensorRef& tensor, int64_t setting = 0);

}  // namespace rush::torch
