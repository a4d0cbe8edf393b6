#pragma once

// The 8-bit weights of a convolution or a matrix product in their one packed form, and what each
// output channel adds to its sums and multiplies them by.

#include "kernels/filter.h"
#include "kernels/integer_kernels.h"

namespace rush::kernels {

// The packed form holds signed weights, [group][panel][tap][input / run][16][run] and filled up
// with zeros, and then each channel's sum of them. A depthwise one is [tap][group] alone.
struct CodeFilter {
  CodeFilter(const IntegerKernels& kernels, const Filter& sizes, bool transposed);

  bool depthwise() const { return shape.form() == Filter::Form::kDepthwise; }
  // A pixel's inputs for one group must be so many; those past its own hold the zero point.
  int64_t padded_inputs() const;
  int64_t depth() const { return shape.taps * padded_inputs(); }
  // The places that a group has among the terms, and all of them.
  int64_t group_places() const;
  int64_t places() const { return shape.groups * group_places(); }
  int64_t weight_bytes() const;
  int64_t bytes() const;
  bool operator==(const CodeFilter&) const = default;

  Filter shape;
  int run;
  // The outputs of a transposed convolution meet only some of the taps, so each tap has its sums.
  bool sums_by_tap;
};

// `flip` makes the weights signed.
void pack_codes(const CodeFilter& filter, const uint8_t* weights, const FilterStrides& strides,
                uint8_t flip, std::byte* packed);
void unpack_codes(const CodeFilter& filter, const std::byte* packed, const FilterStrides& strides,
                  uint8_t flip, uint8_t* weights);
// [tap][place] or [place]
const int32_t* weight_sums(const CodeFilter& filter, const std::byte* packed);
// Whether IntegerKernels::gemm_small_weights may take them.
bool has_small_weights(const CodeFilter& filter, const std::byte* packed);

// One number for all output channels, or one for each. Null stands for 0.
template <class T>
struct ForChannels {
  const T* data = nullptr;
  ptrdiff_t stride = 0;

  T operator[](int64_t channel) const { return data != nullptr ? data[channel * stride] : T{}; }
};

// The numbers that give a product's codes their meaning.
struct CodeParameters {
  int32_t input_zero;  // of the inputs as the kernels get them
  ForChannels<int32_t> weight_zeros;
  bool signed_weights;  // before packing
  ForChannels<int32_t> bias;
  ForChannels<float> scales;
  ForChannels<float> shifts;
};

// Those parameters as a CodeBlock takes them, in one block of memory.
class ChannelTerms {
 public:
  ChannelTerms(const CodeFilter& filter, std::byte* memory);
  static int64_t bytes(const CodeFilter& filter);

  void fill(const CodeParameters& parameters, const std::byte* packed) const;
  // Points the block at the terms from `place` on.
  void describe(int64_t place, CodeBlock& block) const;

 private:
  struct Header {
    int32_t input_zero;
    bool has_weight_zeros;
    bool has_shifts;
  };

  const CodeFilter& filter_;
  int32_t* starts_;
  int32_t* weight_zeros_;
  float* scales_;
  float* shifts_;
  Header* header_;
};

}  // namespace rush::kernels
