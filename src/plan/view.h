#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/tensor.h"

namespace rush {

// A place in one of a plan's buffers. It becomes a pointer only when the plan runs.
struct Address {
  static constexpr int32_t kNowhere = -1;

  int32_t buffer = kNowhere;
  ptrdiff_t offset = 0;  // in bytes

  bool operator==(const Address&) const = default;
};

// How a step needs a tensor to lie in memory. Shapes stay the model's own; layout is only strides.
struct Layout {
  // The axes, outermost first, in which new memory is laid out.
  Dims order;
  // Of that order, how many innermost axes must lie together without gaps.
  size_t packed_axes = 0;
  // Whether all the other axes must be walkable with one stride.
  bool even_rows = false;

  static Layout dense(Dims order);
  static Layout row_major(size_t rank) { return dense(row_major_order(rank)); }
  // [batch, channels, ...] with each pixel's channels together, and pixels anywhere.
  static Layout pixels(size_t rank) { return {channels_last_order(rank), 1}; }
};

// A tensor as a plan sees it. Reshapes, transposes, slices and broadcasts are new views.
struct View : TensorType {
  Dims strides;  // in elements
  Address address;

  bool fits(const Layout& layout) const;
  // The stride between rows, for a view that fits a layout with even rows.
  int64_t row_stride(const Layout& layout) const;
  // The layout that a result should have to be walked in step with this view.
  Layout walking_layout() const;
  bool same_elements(const View& other) const;

  // `count` elements along `axis`, from `first` on, `step` apart.
  View sliced(size_t axis, int64_t first, int64_t count, int64_t step = 1) const;
  View transposed(DimSpan order) const;
  View broadcast_to(const Dims& target) const;
  // Empty where the strides do not allow it.
  std::optional<View> reshaped(const Dims& target) const;
};

}  // namespace rush
