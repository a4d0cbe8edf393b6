#include "ops/packed_weights.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>
#include <utility>

#include "base/loan.h"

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

// Of the numbers that are not zero. NaN counts as larger than any.
struct Magnitudes {
  explicit Magnitudes(std::span<const float> numbers) {
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (const float number : numbers) {
      const uint32_t bits = std::bit_cast<uint32_t>(number) & 0x7fffffffU;
      least = std::min(least, bits - 1);
      most = std::max(most, bits);
    }
    smallest = std::bit_cast<float>(least + 1);
    largest = std::bit_cast<float>(most);
  }

  double smallest;
  double largest;
};

// Each product is then a normal number or exactly zero, whose rounding is relative to its size.
bool can_undo_scaling(const Tensor& source, std::span<const float> scales) {
  using Limits = std::numeric_limits<float>;
  const auto* first = reinterpret_cast<const float*>(extent_of(source).data());
  const Magnitudes weights({first, static_cast<size_t>(source.count())});
  const Magnitudes factors(scales);
  return std::ranges::count(scales, 0.F) == 0 && weights.smallest >= Limits::min() &&
         weights.smallest * factors.smallest >= Limits::min() &&
         weights.largest * std::max(factors.largest, 1.) < Limits::max() / 2;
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

PackedForm::Fidelity PackedWeights::fidelity(const Tensor& source) const {
  using Storage = kernels::Filter::Storage;
  const Storage storage = recipe.filter.storage;
  if (storage == Storage::kHalves || storage == Storage::kScaledHalves) return Fidelity::kExact;
  if (storage != Storage::kFloats || source.dtype != DType::kFloat32) return Fidelity::kNone;
  if (recipe.channel_scales.empty()) return Fidelity::kExact;
  return can_undo_scaling(source, recipe.channel_scales) ? Fidelity::kWithinOneUlp
                                                         : Fidelity::kNone;
}

void PackedWeights::unpack(const Tensor& source) const {
  const float* packed = elements.data<float>();
  if (source.dtype == DType::kFloat16)
    return kernels::unpack_filter(recipe.filter, packed, recipe.axes, source.data<uint16_t>());
  const float* scales = recipe.channel_scales.empty() ? nullptr : recipe.channel_scales.data();
  kernels::unpack_filter(recipe.filter, packed, recipe.axes, scales, source.data<float>());
}

void PackedWeights::fill(const Tensor& source, const kernels::FilterStrides& strides) {
  const float* scales = recipe.channel_scales.empty() ? nullptr : recipe.channel_scales.data();
  const auto pack = [&](const auto* weights) {
    kernels::pack_filter(recipe.filter, weights, strides, scales, elements.data<float>());
  };
  source.dtype == DType::kFloat16 ? pack(source.data<uint16_t>()) : pack(source.data<float>());
}

}  // namespace rush::ops
