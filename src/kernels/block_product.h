#pragma once

#include <cstddef>
#include <cstdint>

#include "base/team.h"
#include "kernels/block_kernels.h"

namespace rush::kernels {

// A product of rows of floats with weights that are quantised in blocks.
class BlockProduct {
 public:
  enum class Method : uint8_t {
    kInRegisters,  // for few rows, whose cost is reading the weights
    kExpanding,    // each panel to floats in scratch, for `gemm`
    kIntegers,     // on rows that are first quantised in the same blocks
  };

  // The fastest that the weights allow. Only kIntegers is less accurate than float32.
  static Method choose(const BlockLayout& layout, int64_t rows, bool may_quantize);

  // `pattern` describes all the rows, without pointers or panels.
  BlockProduct(const KernelSet& kernels, Method method, const BlockProductJob& pattern);

  struct Data {
    const float* input;
    const std::byte* weights;
    const float* bias;      // may be null
    const float* residual;  // may be null
    float* output;
    float* prepared;  // room for prepared_floats()
  };

  const char* name() const;
  uint64_t flops() const;
  int64_t prepared_floats() const { return pattern_.rows * prepared_stride_; }
  size_t scratch_bytes() const;
  void run(const Data& data, const Team& team) const;

 private:
  void prepare_rows(const Data& data, const Team& team) const;
  void multiply(const BlockProductJob& job, float* scratch) const;
  void multiply_expanded(const BlockProductJob& job, float* scratch) const;
  void activate(const BlockProductJob& job) const;

  const KernelSet& kernels_;
  Method method_;
  BlockProductJob pattern_;
  int64_t prepared_stride_ = 0;  // 0 if the rows are read in place
};

}  // namespace rush::kernels
