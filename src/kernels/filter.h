#pragma once

// A convolution's weights in their one packed form, which serves every input shape.

#include <cstddef>
#include <cstdint>

namespace rush::kernels {

struct Filter {
  enum class Form : uint8_t {
    kPanels,     // [group][panel][tap][input][16], the last panel filled up with zeros
    kThin,       // [group][output][tap][input]
    kDepthwise,  // [tap][group]
  };

  int64_t groups = 1;
  int64_t outputs = 1;  // channels in each group
  int64_t inputs = 1;
  int64_t taps = 1;

  Form form() const;
  int64_t depth() const { return taps * inputs; }
  int64_t panels() const;
  // Floats in the packed form, for one group and in all.
  int64_t group_size() const;
  int64_t size() const { return groups * group_size(); }
};

// Where the weights are before packing.
struct FilterStrides {
  ptrdiff_t group = 0;
  ptrdiff_t output = 0;
  ptrdiff_t input = 0;
  ptrdiff_t tap = 0;
};

// `scales`, unless null, multiplies each output channel.
void pack_filter(const Filter& filter, const float* weights, const FilterStrides& strides,
                 const float* scales, float* packed);

// The memory of one convolution. `bias` and `residual` may be null.
struct ConvData {
  const float* input;
  const float* weights;
  const float* bias;
  const float* residual;
  float* output;
};

}  // namespace rush::kernels
