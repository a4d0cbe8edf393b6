#pragma once

#include <algorithm>

#include "base/team.h"
#include "kernels/filter.h"
#include "kernels/windows.h"

namespace rush::kernels {

// Cuts a convolution into tasks. A task is a piece of the pixels times a column of the channels: a
// panel, a thin group, or the whole of a depthwise filter. Tasks go through every piece for a strip
// of columns, and then on to the next strip.
class ConvTasks {
 public:
  // Neighbours within one strip and one group, and where they begin.
  struct Columns {
    int64_t first;
    int64_t count;
    int64_t input_channel;
    int64_t output_channel;
  };

  static int64_t column_count(const Filter& filter);
  // As many columns as stay in cache beside a piece's inputs.
  static int64_t cached_columns(const Filter& filter);

  // Threads do not split the panels of a register tile. A `strip` of 0 chooses its width.
  ConvTasks(const WindowGeometry& geometry, const Filter& filter, int threads,
            int64_t tile_panels = 1, int64_t strip = 0);

  // Of the weights that are kept in cache at a time. Returns whether that changes anything.
  bool scale_blocks(int percent);

  size_t scratch_bytes() const { return walk_.scratch_bytes(); }
  // Weights in one column.
  int64_t column_size() const { return column_size_; }
  // An estimate, for vectors of so many lanes.
  int64_t cycles(int lanes) const;

  // Calls `body(columns, block, thread)`, with a WindowBlock or its like that lacks only its input
  // and its weights.
  template <class Block, class Body>
  void run(const ConvData& data, const Epilogue& epilogue, int64_t cycles, const Team& team,
           const Body& body) const {
    const int64_t pieces = walk_.piece_count();
    const int64_t bundles = ceil_div(columns_, bundle_);
    const int64_t strip = ceil_div(strip_, bundle_);
    team.for_ranges(pieces * bundles, cycles, [&](int64_t task, int64_t end, int thread) {
      WindowWalk::Cursor cursor(walk_, team.scratch<Tap>(thread));
      Block block{};
      block.epilogue = epilogue;
      while (task < end) {
        const int64_t first = task / (pieces * strip) * strip;
        const int64_t width = std::min(strip, bundles - first);
        const int64_t place = task - first * pieces;
        const int64_t count = std::min(end - task, width - place % width);
        cursor.seek(place / width, block);
        int64_t column = (first + place % width) * bundle_;
        const int64_t last = std::min(column + count * bundle_, columns_);
        while (column < last) {
          const Columns columns = enter(data, column, last - column, block);
          body(columns, block, thread);
          column += columns.count;
        }
        task += count;
      }
    });
  }

 private:
  // Points the block at as many of the columns as share a group.
  Columns enter(const ConvData& data, int64_t first, int64_t count, WindowBlock& block) const;

  Filter filter_;
  bool column_major_;
  WindowWalk walk_;
  int64_t output_pixels_;
  int64_t columns_per_group_;
  int64_t columns_;
  int64_t column_size_;
  int64_t bundle_;  // columns in a task
  int64_t strip_;
  int64_t stretch_;
};

}  // namespace rush::kernels
