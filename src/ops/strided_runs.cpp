#include "ops/strided_runs.h"

namespace rush::ops {

StridedRuns::StridedRuns(DimSpan shape, DimSpan strides) {
  if (element_count(shape) == 0) {
    count_ = 0;
    return;
  }
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    Axis& inner = outer_.empty() ? run_ : outer_.back();
    if (inner.size == 1) {
      inner = {shape[axis], strides[axis]};
    } else if (strides[axis] == inner.size * inner.stride) {
      inner.size *= shape[axis];
    } else {
      outer_.push_back({shape[axis], strides[axis]});
    }
  }
  count_ = element_count(shape) / run_.size;
}

}  // namespace rush::ops
