#include "ops/rows.h"

namespace rush::ops {

Layout rows_layout(const View& view, const std::vector<bool>& packed) {
  Layout layout{.order = memory_order(view.shape, view.strides), .even_rows = true};
  const auto moved =
      std::ranges::remove_if(layout.order, [&](int64_t axis) { return packed[axis]; });
  layout.order.erase(moved.begin(), moved.end());
  for (const int64_t axis : row_major_order(view.rank())) {
    if (!packed[axis]) continue;
    layout.order.push_back(axis);
    ++layout.packed_axes;
  }
  return layout;
}

kernels::Rows rows_of(const View& view, const Layout& layout) {
  const Dims sizes = permuted(view.shape, layout.order);
  return {.stride = static_cast<ptrdiff_t>(view.row_stride(layout)),
          .rows = element_count(DimSpan(sizes).first(sizes.size() - layout.packed_axes)),
          .columns = element_count(DimSpan(sizes).last(layout.packed_axes))};
}

}  // namespace rush::ops
