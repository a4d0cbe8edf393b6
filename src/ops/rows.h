#pragma once

// For operators that work on rows: a few axes packed together, and all the others as one.

#include <vector>

#include "kernels/kernel_set.h"
#include "plan/view.h"

namespace rush::ops {

// The `packed` axes go innermost in their own order; the others stay as they lie in `view`.
Layout rows_layout(const View& view, const std::vector<bool>& packed);

// The extents of a view that fits such a layout. The data is left null.
kernels::Rows rows_of(const View& view, const Layout& layout);

// Rows [begin, end) of `rows`, whose first is at `data`.
inline kernels::Rows some_rows(const kernels::Rows& rows, const float* data, int64_t begin,
                               int64_t end) {
  return {data + begin * rows.stride, rows.stride, end - begin, rows.columns};
}

}  // namespace rush::ops
