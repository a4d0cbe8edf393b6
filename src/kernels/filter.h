#pragma once

// A convolution's weights in their one packed form, which serves every input shape.

#include <cstddef>
#include <cstdint>

#include "base/digest.h"

namespace rush::kernels {

struct HalfWeights {
  const uint16_t* values;
  const float* scales;  // null, or one for each packed channel
};

struct Filter {
  enum class Form : uint8_t {
    kPanels,     // [group][panel][tap][input][16], the last panel filled up with zeros
    kThin,       // [group][output][tap][input]
    kDepthwise,  // [tap][group]
  };
  // A thin or empty filter is always floats.
  enum class Storage : uint8_t {
    kFloats,
    kHalves,
    kScaledHalves,      // after a float for each packed channel, which multiplies its weights
    kNormalisedHalves,  // the same, with each channel's largest half brought into [0.5, 1]
  };

  int64_t groups = 1;
  int64_t outputs = 1;  // channels in each group
  int64_t inputs = 1;
  int64_t taps = 1;
  Storage storage = Storage::kFloats;

  Form form() const;
  int64_t depth() const { return taps * inputs; }
  int64_t panels() const;
  // Weights in the packed form, for one group and in all.
  int64_t group_size() const;
  int64_t size() const { return groups * group_size(); }
  // The output channels whose weights lie side by side.
  int64_t interleaved_channels() const;
  // An output channel's number, where those that fill up panels count too.
  int64_t packed_channel(int64_t channel) const;

  // The packed form's size in floats, whatever it holds.
  int64_t words() const;
  HalfWeights halves(const float* packed) const;

  Digest digest() const { return Digest::of(groups, outputs, inputs, taps, storage); }
  bool operator==(const Filter&) const = default;
};

// Where the weights are before packing.
struct FilterStrides {
  int64_t group = 0;
  int64_t output = 0;
  int64_t input = 0;
  int64_t tap = 0;

  bool operator==(const FilterStrides&) const = default;
};

// `scales`, unless null, multiplies each output channel; it is never rounded into halves. Floats
// become halves only if those are normalised.
void pack_filter(const Filter& filter, const float* weights, const FilterStrides& strides,
                 const float* scales, float* packed);
void pack_filter(const Filter& filter, const uint16_t* weights, const FilterStrides& strides,
                 const float* scales, float* packed);

// The way back, for weights that are stored as they were given. Dividing by `scales` may round.
void unpack_filter(const Filter& filter, const float* packed, const FilterStrides& strides,
                   const float* scales, float* weights);
void unpack_filter(const Filter& filter, const float* packed, const FilterStrides& strides,
                   uint16_t* weights);

// Calls `visit(channel, tap, input, place)`, with each weight's place before packing.
template <class Visit>
void for_each_weight(const Filter& filter, const FilterStrides& strides, const Visit& visit) {
  for (int64_t channel = 0; channel < filter.groups * filter.outputs; ++channel) {
    const int64_t first =
        channel / filter.outputs * strides.group + channel % filter.outputs * strides.output;
    for (int64_t tap = 0; tap < filter.taps; ++tap) {
      for (int64_t input = 0; input < filter.inputs; ++input)
        visit(channel, tap, input, first + tap * strides.tap + input * strides.input);
    }
  }
}

// The memory of one convolution. `bias` and `residual` may be null.
struct ConvData {
  const float* input;
  const float* weights;
  const float* bias;
  const float* residual;
  float* output;
  // See WinogradNeighbours.
  const float* resized = nullptr;
  float* pooled = nullptr;
};

template <class T>
T* offset_or_null(T* data, ptrdiff_t offset) {
  return data != nullptr ? data + offset : nullptr;
}

}  // namespace rush::kernels
