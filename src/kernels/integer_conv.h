#pragma once

#include "base/team.h"
#include "kernels/code_filter.h"
#include "kernels/windows.h"

namespace rush::kernels {

// What becomes of a product's sums.
struct SumOutput {
  SumsAs kind;
  CodeRange range;
  Epilogue epilogue;

  size_t element_size() const { return kind == SumsAs::kCodes ? 1 : sizeof(float); }
};

// Any convolution, and any matrix product, of 8-bit codes. Unless it is depthwise or transposed,
// its input must already have its padding: see CodeFrame.
class IntegerConv {
 public:
  struct Data {
    const uint8_t* input;
    const std::byte* packed;
    std::byte* terms;
    const float* residual;  // may be null
    std::byte* output;
  };

  // `threads` shapes the tasks alone; any team gives the same result.
  IntegerConv(const KernelSet& kernels, const WindowGeometry& geometry, const CodeFilter& filter,
              const SumOutput& output, int threads);

  const char* name() const { return filter_.depthwise() ? "int8-depthwise" : "int8-gemm"; }
  size_t scratch_bytes() const;
  int64_t cycles() const { return cycles_; }

  void run(const Data& data, const Team& team) const;

 private:
  IntegerKernels::Window kernel_for(const std::byte* packed) const;
  void correct_for_taps(const Data& data, int64_t place, CodeBlock& block, int32_t* starts) const;
  void activate(const CodeBlock& block) const;

  const KernelSet& kernels_;
  CodeFilter filter_;
  SumOutput output_;
  bool column_major_;
  WindowWalk walk_;
  // A task is a piece of the pixels times a column of the channels.
  int64_t column_width_;
  int64_t columns_per_group_;
  int64_t columns_;
  int64_t cycles_;
};

}  // namespace rush::kernels
