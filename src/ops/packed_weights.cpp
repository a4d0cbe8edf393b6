#include "ops/packed_weights.h"

#include <algorithm>
#include <utility>

namespace rush::ops {
namespace {

kernels::Filter::Storage storage_for(const PackedWeights::Recipe& recipe, DType source,
                                     bool half_precision) {
  using Storage = kernels::Filter::Storage;
  if (recipe.filter.form() == kernels::Filter::Form::kThin || recipe.filter.size() == 0)
    return Storage::kFloats;
  if (half_precision) return Storage::kNormalisedHalves;
  if (source != DType::kFloat16) return Storage::kFloats;
  return recipe.channel_scales.empty() ? Storage::kHalves : Storage::kScaledHalves;
}

}  // namespace

PackedWeights::PackedWeights(Recipe wanted, DType source, bool half_precision)
    : recipe(std::move(wanted)) {
  // As a folded bias leaves them.
  if (std::ranges::all_of(recipe.channel_scales, [](float scale) { return scale == 1; }))
    recipe.channel_scales = {};
  recipe.filter.storage = storage_for(recipe, source, half_precision);
  elements = {{DType::kFloat32, {recipe.filter.words()}}, {1}};
}

Digest PackedWeights::recipe_digest() const {
  return Digest::of("floats", DimSpan(recipe.source_shape), recipe.filter.digest(), recipe.axes,
                    recipe.channel_scales);
}

void PackedWeights::fill(const Tensor& source, const kernels::FilterStrides& strides) {
  const float* scales = recipe.channel_scales.empty() ? nullptr : recipe.channel_scales.data();
  const auto pack = [&](const auto* weights) {
    kernels::pack_filter(recipe.filter, weights, strides, scales, elements.data<float>());
  };
  source.dtype == DType::kFloat16 ? pack(source.data<uint16_t>()) : pack(source.data<float>());
}

}  // namespace rush::ops
