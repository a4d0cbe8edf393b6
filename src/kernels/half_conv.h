#pragma once

// A convolution or matrix product that multiplies in float16.
//
// Nothing in it can overflow. Each channel's weights are below 1, by a scale that is applied to the
// finished sum; the inputs are bounded; and a float16 sum is short, and goes on in float32.

#include <vector>

#include "kernels/conv_tasks.h"
#include "kernels/half_kernels.h"

namespace rush::kernels {

class HalfConv {
 public:
  static bool applies(const Filter& filter);
  // Whether inputs of up to this size are safe, and not all so small that products lose digits.
  static bool suits(float largest_input);

  // `threads` shapes the tasks alone; any team gives the same result.
  HalfConv(const KernelSet& kernels, const WindowGeometry& geometry, const Filter& filter,
           const Epilogue& epilogue, int threads);
  // Lets short sums that are stored as halves finish in float16, if these constants allow it.
  void narrow_epilogue(const float* weights, const float* bias);

  const char* name() const;
  size_t scratch_bytes() const { return tasks_.scratch_bytes(); }
  // An estimate, for choosing between algorithms.
  int64_t cycles() const { return cycles_; }

  // `input` takes the place of the data's, and so does `output` unless it is null.
  void run(const ConvData& data, const uint16_t* input, uint16_t* output, const Team& team) const;

 private:
  void (*kernel_)(const HalfBlock& block);
  Filter filter_;
  Epilogue epilogue_;
  ConvTasks tasks_;
  int64_t cycles_;
  // For each output channel, or empty.
  std::vector<uint16_t> half_scales_;
  std::vector<uint16_t> half_bias_;
};

}  // namespace rush::kernels
