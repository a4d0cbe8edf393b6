#pragma once

// 3x3 convolution, of any dilation, with a quarter of the multiplications.
//
// A task transforms a block of input tiles, multiplies it by a panel of weights and transforms the
// result back, all within one thread's scratch. Small filters are transformed once and kept. Large
// ones are transformed a slice at a time in every run: that costs about as much as two more tiles,
// which is less than reading four times the bytes from memory, and keeps them compact.

#include "base/team.h"
#include "kernels/filter.h"
#include "kernels/winograd_grid.h"

namespace rush::kernels {

class WinogradConv {
 public:
  static bool applies(const WindowGeometry& geometry, const Filter& filter);
  // An estimate, for choosing between algorithms.
  static int64_t cycles(const KernelSet& kernels, const WindowGeometry& geometry,
                        const Filter& filter);
  // Floats in a filter's transformed form, which is the same for every input shape.
  static int64_t expanded_size(const Filter& filter);
  static void expand(const KernelSet& kernels, const Filter& filter, const float* packed,
                     float* expanded);
  // Whether keeping that form makes this convolution faster.
  static bool gains_from_expanding(const WindowGeometry& geometry, const Filter& filter);

  // With `expanded`, run() takes the transformed weights, and otherwise the packed ones. The
  // results are the same to the bit. If some channels are resized, the input has only the others,
  // and the two parts meet at a multiple of kPanel.
  WinogradConv(const KernelSet& kernels, const WindowGeometry& geometry, const Filter& filter,
               const Epilogue& epilogue, bool expanded, const WinogradNeighbours& neighbours = {});

  // Of the tiles that are transformed at a time. Returns whether that changes anything.
  bool scale_blocks(int percent);

  const char* name() const { return expanded_ ? "winograd" : "winograd-compact"; }
  size_t scratch_bytes() const;

  void run(const ConvData& data, const Team& team) const;

 private:
  struct Channels {
    int64_t begin = 0;
    int64_t end = 0;
  };

  struct Scratch {
    WinogradMatrices inputs;  // of the first slice
    WinogradMatrices sums;
    WinogradMatrices weights;
    const float** upcoming;  // cache lines to prefetch
    int64_t floats;          // before those
  };

  // What a thread's scratch holds between tasks.
  struct alignas(kCacheLine) Held {
    int64_t block = -1;
    int64_t upcoming_count = 0;
  };

  // The panels in a task.
  int64_t width() const;
  int64_t slices() const { return ceil_div(filter_.inputs, slice_depth_); }
  // Entries past the end of a list of upcoming lines; see WinogradProduct.
  int64_t list_slack() const { return slice_depth_ * width() / 4; }
  Scratch lay_out(float* memory) const;
  int64_t most_upcoming() const;
  int64_t list_block_lines(const ConvData& data, int64_t block, const float** lines) const;
  int64_t list_weight_lines(const float* packed, int64_t panel, int64_t first,
                            const float** lines) const;
  WinogradTiles block_of_tiles(int64_t block) const;
  void transform_block(const ConvData& data, const WinogradTiles& tiles,
                       const Scratch& scratch) const;
  void multiply_compact(const float* packed, int64_t panel, int64_t first, WinogradProduct product,
                        const float** lines) const;
  void run_panels(const ConvData& data, const WinogradTiles& tiles, int64_t panel,
                  const Scratch& scratch, int64_t upcoming_count) const;

  const KernelSet& kernels_;
  Filter filter_;
  Epilogue epilogue_;
  bool expanded_;
  WinogradGrid grid_;
  Channels resized_;
  Channels direct_;
  int64_t cycles_;
  int64_t tiles_;
  int64_t block_tiles_;
  int64_t slice_depth_;  // input channels multiplied at a time
};

}  // namespace rush::kernels
