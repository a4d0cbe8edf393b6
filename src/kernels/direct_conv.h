#pragma once

#include "base/thread_pool.h"
#include "kernels/filter.h"
#include "kernels/windows.h"

namespace rush::kernels {

// Any convolution, and any matrix product, by its definition.
class DirectConv {
 public:
  // `threads` shapes the tasks alone; any team gives the same result.
  DirectConv(const KernelSet& kernels, const WindowGeometry& geometry, const Filter& filter,
             const Epilogue& epilogue, int threads);

  const char* name() const;
  size_t scratch_bytes() const { return walk_.scratch_bytes(); }
  // An estimate, for choosing between algorithms.
  int64_t cycles() const { return cycles_; }

  void run(const ConvData& data, const Team& team) const;

 private:
  void run_columns(const ConvData& data, int64_t first, int64_t count, WindowBlock& block) const;

  const KernelSet& kernels_;
  Filter filter_;
  Epilogue epilogue_;
  bool column_major_;
  WindowWalk walk_;
  // A task is a piece of the pixels times a column of the channels: a panel, or a thin group.
  int64_t columns_per_group_;
  int64_t columns_;
  // Tasks go through every piece for a strip of this many columns, and then on to the next strip.
  int64_t strip_;
  int64_t cycles_;
};

}  // namespace rush::kernels
