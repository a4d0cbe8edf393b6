#include "plan/view.h"

#include <utility>

namespace rush {

Layout Layout::dense(Dims order) {
  const size_t rank = order.size();
  return {std::move(order), rank};
}

bool View::fits(const Layout& layout) const {
  if (count() == 0) return true;
  int64_t expected = 1;
  for (size_t depth = 0; depth < rank(); ++depth) {
    if (depth == layout.packed_axes) {
      if (!layout.even_rows) return true;
      expected = row_stride(layout);
    }
    const int64_t axis = layout.order[rank() - 1 - depth];
    if (shape[axis] > 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

int64_t View::row_stride(const Layout& layout) const {
  int64_t row = 1;
  for (size_t depth = 0; depth < rank(); ++depth) {
    const int64_t axis = layout.order[rank() - 1 - depth];
    if (depth >= layout.packed_axes && shape[axis] > 1) return strides[axis];
    row *= shape[axis];
  }
  return row;
}

Layout View::walking_layout() const {
  Layout layout{memory_order(shape, strides)};
  // Only the innermost axis that has more than one element needs to be packed.
  while (layout.packed_axes < rank()) {
    if (shape[layout.order[rank() - ++layout.packed_axes]] > 1) break;
  }
  return layout;
}

bool View::same_elements(const View& other) const {
  return address == other.address && shape == other.shape &&
         same_strides(shape, strides, other.strides);
}

View View::sliced(size_t axis, int64_t first, int64_t count, int64_t step) const {
  View view = *this;
  view.shape[axis] = count;
  if (count > 0)
    view.address.offset += first * strides[axis] * static_cast<int64_t>(dtype_size(dtype));
  // A step may be huge where it is never taken.
  if (count > 1) view.strides[axis] *= step;
  return view;
}

View View::transposed(DimSpan order) const {
  return {{dtype, permuted(shape, order)}, permuted(strides, order), address};
}

View View::broadcast_to(const Dims& target) const {
  return {{dtype, target}, broadcast_strides(shape, strides, target), address};
}

std::optional<View> View::reshaped(const Dims& target) const {
  View view{{dtype, target}, dense_strides(target), address};
  if (count() <= 1) return view;
  // Working outwards, `left` elements of the old axes remain to be shared out, `stride` apart.
  size_t old_axis = rank();
  int64_t left = 1;
  int64_t stride = 1;
  for (size_t axis = target.size(); axis-- > 0;) {
    while (left % target[axis] != 0) {
      --old_axis;
      if (shape[old_axis] == 1) continue;
      if (left == 1) stride = strides[old_axis];
      if (strides[old_axis] != stride * left) return std::nullopt;
      left *= shape[old_axis];
    }
    view.strides[axis] = stride;
    stride *= target[axis];
    left /= target[axis];
  }
  return view;
}

}  // namespace rush
