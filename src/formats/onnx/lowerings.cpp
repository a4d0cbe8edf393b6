#include "formats/onnx/lowerings.h"

#include <algorithm>

namespace rush::formats::onnx {

namespace {

constexpr std::span<const Lowering> (*kFamilies[])() = {
    // clang-format off: one to a line
    activation_lowerings,
    block_lowerings,
    cast_lowerings,
    control_lowerings,
    elementwise_lowerings,
    indexing_lowerings,
    loss_lowerings,
    microsoft_attention_lowerings,
    microsoft_lowerings,
    norm_lowerings,
    pool_lowerings,
    product_lowerings,
    quantized_lowerings,
    random_lowerings,
    recurrent_lowerings,
    reduction_lowerings,
    sampling_lowerings,
    signal_lowerings,
    string_lowerings,
    tensor_lowerings,
    transformer_lowerings,
    value_lowerings,
    // clang-format on
};

}  // namespace

std::span<const Lowering> all_lowerings() {
  static const std::vector<Lowering> kAll = [] {
    std::vector<Lowering> all;
    for (const auto family : kFamilies) {
      std::ranges::copy(family(), std::back_inserter(all));
    }
    std::ranges::sort(all, {}, &Lowering::op_type);
    return all;
  }();
  return kAll;
}

const Lowering* find_lowering(std::string_view op_type) {
  const std::span<const Lowering> all = all_lowerings();
  const auto found = std::ranges::lower_bound(all, op_type, {}, &Lowering::op_type);
  return found != all.end() && found->op_type == op_type ? &*found : nullptr;
}

}  // namespace rush::formats::onnx
