#include "formats/torch/aten/layer_parts.h"

namespace rush::torch {

void expect_rank(const TensorRef& tensor, size_t rank, std::string_view meaning) {
  if (tensor->rank() != rank) {
    fail(ErrorKind::kBadInput, "it is given a tensor of shape {} where it takes {}.",
         to_string(tensor->shape_hint()), meaning);
  }
}

void expect_rank_from(const TensorRef& tensor, size_t least, std::string_view meaning) {
  if (tensor->rank() < least) expect_rank(tensor, least, meaning);
}

void expect_one_dtype(const TensorRef& tensor, std::initializer_list<IValue> others) {
  for (const IValue& other : others) {
    if (other.is_none() || other.to_tensor()->dtype() == tensor->dtype()) continue;
    fail(ErrorKind::kBadInput, "its tensors must have one type, but are {} and {}.",
         dtype_name(tensor->dtype()), dtype_name(other.to_tensor()->dtype()));
  }
}

Dims for_each_axis(const IValue& list, size_t axes, std::string_view name) {
  Dims entries = list.to_ints();
  if (entries.size() == 1) return Dims(axes, entries[0]);
  if (entries.size() != axes) {
    fail(ErrorKind::kBadInput, "its {} is {}, but must have one entry or {}.", name,
         to_string(entries), axes);
  }
  return entries;
}

Dims on_both_sides(const Dims& pads) {
  Dims both = pads;
  both.insert(both.end(), pads.begin(), pads.end());
  return both;
}

TensorRef image_tensor(Recorder& r, ValueId elements, bool channels_last) {
  return r.tensor(elements, channels_last ? channels_last_order(r.rank(elements)) : Dims{});
}

ImageBatch::ImageBatch(Recorder& r, const TensorRef& input, size_t spatial_axes)
    : r_(r),
      batched_(input->rank() == spatial_axes + 2),
      channels_last_(suggests_channels_last(input)),
      value_(r.value(input)) {
  if (batched_) return;
  expect_rank(input, spatial_axes + 1,
              fmt::format("channels and {} more axes, with or without a batch", spatial_axes));
  value_ = r.unsqueeze(value_, {0});
}

TensorRef ImageBatch::restore(ValueId result, bool force_channels_last) const {
  if (!batched_) return r_.tensor(r_.squeeze(result, {0}));
  return image_tensor(r_, result, channels_last_ || force_channels_last);
}

SymInt plane_size(Recorder& r, ValueId images) {
  const Sizes sizes = r.sym_sizes(images);
  return product(Sizes(sizes.begin() + 2, sizes.end()));
}

ValueId linear_map(Recorder& r, ValueId input, ValueId weight, ValueId bias) {
  const ValueId sums = r.matmul(input, r.rank(weight) == 1 ? weight : r.swap_last_two(weight));
  return bias == kAbsent ? sums : r.plus(sums, bias);
}

TensorRef norm_over(Recorder& r, const TensorRef& tensor, const IValue& p, const Dims& axes,
                    bool keep_dims) {
  return invoke(r, "aten::linalg_vector_norm", {tensor, p, axes, keep_dims}).to_tensor();
}

ValueId size_like(Recorder& r, const SymInt& size, ValueId other) {
  return r.cast(r.index_of(size), r.dtype(other));
}

TensorRef derived(Recorder& r, Derivation derive, const TensorRef& tensor, int64_t setting) {
  const IValue arguments[] = {tensor, setting};
  const auto body = [&]() -> IValue { return r.tensor(derive(r, r.value(tensor), setting)); };
  return r.perform(reinterpret_cast<const void*>(derive), arguments, body).to_tensor();
}

}  // namespace rush::torch
