#include "kernels/half_conv.h"

#include <cmath>
#include <utility>

#include "base/number_formats.h"

namespace rush::kernels {

bool HalfConv::applies(const Filter& filter) {
  if (filter.storage != Filter::Storage::kNormalisedHalves) return false;
  return filter.form() == Filter::Form::kPanels ||
         (filter.groups % kHalfLanes == 0 && filter.taps <= kHalfSumLength);
}

bool HalfConv::suits(float largest_input) {
  return largest_input >= 0x1p-7F && largest_input <= kLargestHalfInput;
}

HalfConv::HalfConv(const KernelSet& kernels, const WindowGeometry& geometry, const Filter& filter,
                   const Epilogue& epilogue, int threads)
    : kernel_(filter.form() == Filter::Form::kPanels ? kernels.halves->arithmetic->gemm
                                                     : kernels.halves->arithmetic->depthwise),
      filter_(filter),
      epilogue_(epilogue),
      tasks_(geometry, filter, threads),
      cycles_(tasks_.cycles(kHalfLanes)) {}

void HalfConv::narrow_epilogue(const float* weights, const float* bias) {
  constexpr float kLargestHalf = 65504;
  const float* scales = filter_.halves(weights).scales;
  const int64_t channels = filter_.groups * filter_.outputs;
  std::vector<uint16_t> half_scales(channels);
  std::vector<uint16_t> half_bias(channels);
  for (int64_t i = 0; i < channels; ++i) {
    const float scale = scales[filter_.packed_channel(i)];
    const float shift = bias != nullptr ? bias[i] : 0;
    if (!(std::abs(scale) <= kLargestHalf && std::abs(shift) <= kLargestHalf)) return;
    half_scales[i] = encode_float16(scale);
    half_bias[i] = encode_float16(shift);
  }
  half_scales_ = std::move(half_scales);
  half_bias_ = std::move(half_bias);
}

const char* HalfConv::name() const {
  if (filter_.form() == Filter::Form::kDepthwise) return "depthwise-fp16";
  return filter_.taps == 1 ? "gemm-fp16" : "direct-fp16";
}

void HalfConv::run(const ConvData& data, const uint16_t* input, uint16_t* output,
                   const Team& team) const {
  const HalfWeights weights = filter_.halves(data.weights);
  const auto body = [&](const ConvTasks::Columns& columns, HalfBlock& block, int /*thread*/) {
    block.half_input = input + columns.input_channel;
    block.half_weights = weights.values + columns.first * tasks_.column_size();
    block.scales = weights.scales + columns.first * kPanel;
    block.half_output = offset_or_null(output, columns.output_channel);
    if (!half_scales_.empty()) {
      block.half_scales = &half_scales_[columns.output_channel];
      block.half_bias = &half_bias_[columns.output_channel];
    }
    kernel_(block);
  };
  tasks_.run<HalfBlock>(data, epilogue_, cycles_, team, body);
}

}  // namespace rush::kernels
