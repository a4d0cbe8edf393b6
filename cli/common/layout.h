#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace rushlight::cli {

// Which axes of a tensor hold a picture: its last three. Any before them count pictures.
struct Layout {
  size_t channels;
  size_t height;
  size_t width;

  static Layout channels_first(size_t rank) { return {rank - 3, rank - 2, rank - 1}; }
  static Layout channels_last(size_t rank) { return {rank - 1, rank - 3, rank - 2}; }
  bool is_channels_last() const { return channels > width; }

  // Told by the axis that has 1, 3 or 4 channels; nothing if neither has.
  static std::optional<Layout> of(std::span<const int64_t> shape) {
    const size_t rank = shape.size();
    if (rank < 3) return std::nullopt;
    for (const Layout layout : {channels_first(rank), channels_last(rank)}) {
      const int64_t count = shape[layout.channels];
      if (count == 1 || count == 3 || count == 4) return layout;
    }
    return std::nullopt;
  }
};

}  // namespace rushlight::cli
