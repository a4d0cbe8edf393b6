#include "kernels/filter.h"

#include <algorithm>
#include <cstring>

#include "base/shape.h"
#include "kernels/kernel_set.h"

namespace rush::kernels {
namespace {

// Writes `count` channels side by side for each tap and input, in rows that are `width` wide.
struct ChannelRun {
  const float* weights;
  ptrdiff_t stride;
  const float* scales;
  int64_t count;
  int64_t width;
};

void interleave(const Filter& filter, const FilterStrides& strides, const ChannelRun& run,
                float* packed) {
  for (int64_t input = 0; input < filter.inputs; ++input) {
    for (int64_t tap = 0; tap < filter.taps; ++tap) {
      const float* from = run.weights + input * strides.input + tap * strides.tap;
      float* row = packed + (tap * filter.inputs + input) * run.width;
      if (run.count == kPanel && run.stride == 1) {
        std::memcpy(row, from, sizeof(float) * kPanel);
      } else {
        for (int64_t i = 0; i < run.count; ++i) row[i] = from[i * run.stride];
      }
      if (run.scales != nullptr) {
        for (int64_t i = 0; i < run.count; ++i) row[i] *= run.scales[i];
      }
      std::fill(row + run.count, row + run.width, 0.F);
    }
  }
}

}  // namespace

Filter::Form Filter::form() const {
  if (groups > 1 && inputs == 1 && outputs == 1) return Form::kDepthwise;
  return outputs <= kMostThinChannels ? Form::kThin : Form::kPanels;
}

int64_t Filter::panels() const { return ceil_div(outputs, kPanel); }

int64_t Filter::group_size() const {
  return depth() * (form() == Form::kPanels ? panels() * kPanel : outputs);
}

void pack_filter(const Filter& filter, const float* weights, const FilterStrides& strides,
                 const float* scales, float* packed) {
  if (filter.form() == Filter::Form::kDepthwise) {
    interleave(filter, strides, {weights, strides.group, scales, filter.groups, filter.groups},
               packed);
    return;
  }
  const int64_t width = filter.form() == Filter::Form::kPanels ? kPanel : 1;
  for (int64_t group = 0; group < filter.groups; ++group) {
    for (int64_t output = 0; output < filter.outputs; output += width) {
      const ChannelRun run{
          .weights = weights + group * strides.group + output * strides.output,
          .stride = strides.output,
          .scales = scales != nullptr ? scales + group * filter.outputs + output : nullptr,
          .count = std::min(width, filter.outputs - output),
          .width = width};
      interleave(filter, strides, run, packed);
      packed += width * filter.depth();
    }
  }
}

}  // namespace rush::kernels
