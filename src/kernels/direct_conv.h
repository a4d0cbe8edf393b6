#pragma once

#include "kernels/conv_tasks.h"

namespace rush::kernels {

struct HalfBlock;

// Any convolution, and any matrix product, by its definition.
//
// Weights that are halves are widened in registers where there are few pixels. Otherwise each
// thread widens a strip of them into its scratch, where they serve every piece.
class DirectConv {
 public:
  // `threads` shapes the tasks alone; any team gives the same result.
  DirectConv(const KernelSet& kernels, const WindowGeometry& geometry, const Filter& filter,
             const Epilogue& epilogue, int threads);

  // See ConvTasks. The strips of halves are those of the scratch, and stay.
  bool scale_blocks(int percent) { return slots_ == 0 && tasks_.scale_blocks(percent); }

  const char* name() const;
  size_t scratch_bytes() const;
  // An estimate, for choosing between algorithms.
  int64_t cycles() const { return cycles_; }

  void run(const ConvData& data, const Team& team) const;

 private:
  // The columns that a thread's scratch holds.
  struct alignas(kCacheLine) Widened {
    int64_t strip = -1;
    uint64_t slots = 0;  // a bit for each
  };

  size_t widened_offset() const;
  void run_halves(const ConvData& data, const Team& team) const;
  void run_in_registers(const HalfWeights& weights, ConvTasks::Columns& columns,
                        HalfBlock& block) const;
  const float* widen(const HalfWeights& weights, const ConvTasks::Columns& columns, float* scratch,
                     Widened& held) const;

  const KernelSet& kernels_;
  void (*kernel_)(const WindowBlock& block);
  Filter filter_;
  Epilogue epilogue_;
  bool in_registers_;
  int64_t slots_;  // for widened columns
  ConvTasks tasks_;
  int64_t cycles_;
};

}  // namespace rush::kernels
