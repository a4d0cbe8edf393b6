#include "ops/strided.h"

#include <cstdlib>
#include <optional>

#include "ops/movement.h"

namespace rush::ops {
namespace {

void require_shape(const Dims& given, const Dims& wanted) {
  if (given != wanted) {
    fail(ErrorKind::kBadInput, "it is given shape {}, but was made for {}.", to_string(given),
         to_string(wanted));
  }
}

Layout assumed_layout(const Placement& placement) {
  return Layout::dense(memory_order(placement.whole_shape, placement.whole_strides));
}

View part_of_dense(const View& whole, const Placement& placement) {
  View part{{whole.dtype, placement.shape}, placement.strides, whole.address};
  part.address.offset += placement.offset * static_cast<ptrdiff_t>(dtype_size(whole.dtype));
  return part;
}

// The part of a whole that lies any way. Empty if stepping along the part carries from one of the
// whole's axes into the next.
std::optional<View> part_by_axes(const View& whole, const Placement& placement) {
  Dims room = whole.shape;  // the steps that are left along each axis, and one
  const Dims order = assumed_layout(placement).order;
  const auto translate = [&](int64_t stride, int64_t steps) -> std::optional<int64_t> {
    int64_t real = 0;
    for (const int64_t axis : order) {
      if (whole.shape[axis] == 1) continue;
      const int64_t digit = stride / placement.whole_strides[axis];
      stride %= placement.whole_strides[axis];
      real += digit * whole.strides[axis];
      room[axis] -= digit * steps;
      if (room[axis] < 1) return std::nullopt;
    }
    return real;
  };
  const std::optional<int64_t> offset = translate(placement.offset, 1);
  if (!offset) return std::nullopt;
  Placement real{.shape = placement.shape, .offset = *offset};
  for (size_t axis = 0; axis < placement.shape.size(); ++axis) {
    const int64_t steps = placement.shape[axis] - 1;
    const std::optional<int64_t> stride = translate(steps > 0 ? placement.strides[axis] : 0, steps);
    if (!stride) return std::nullopt;
    real.strides.push_back(*stride);
  }
  return part_of_dense(whole, real);
}

}  // namespace

bool elements_are_distinct(DimSpan shape, DimSpan strides) {
  if (element_count(shape) == 0 || is_dense(shape, strides)) return true;
  const Dims order = memory_order(shape, strides);
  int64_t covered = 1;
  for (size_t i = order.size(); i-- > 0;) {
    const int64_t stride = std::abs(strides[order[i]]);
    if (shape[order[i]] > 1 && stride < covered) return false;
    covered += (shape[order[i]] - 1) * stride;
  }
  return true;
}

std::vector<Dims> StridedView::infer(const Inputs& inputs) const {
  require_shape(inputs.shape(0), placement.whole_shape);
  return {placement.shape};
}

void StridedView::plan(StepBuilder& builder) const {
  const std::optional<View> part = part_by_axes(builder.input(0), placement);
  builder.alias(
      0, part ? *part : part_of_dense(builder.input(0, assumed_layout(placement)), placement));
}

std::vector<Dims> StridedWrite::infer(const Inputs& inputs) const {
  require_shape(inputs.shape(0), placement.whole_shape);
  require_shape(inputs.shape(1), placement.shape);
  return {placement.whole_shape};
}

void StridedWrite::plan(StepBuilder& builder) const {
  const View before = builder.input(0);
  const bool any_layout = part_by_axes(before, placement).has_value();
  const View after =
      builder.output(0, any_layout ? layout_like(before) : assumed_layout(placement), {0});
  if (!after.same_elements(before)) builder.copy(before, after);
  View part = any_layout ? *part_by_axes(after, placement) : part_of_dense(after, placement);
  View elements = builder.input(1);
  // Of the elements that go to one place along a broadcast axis, the last stays.
  for (size_t axis = 0; axis < part.rank(); ++axis) {
    if (placement.strides[axis] != 0) continue;
    elements = elements.sliced(axis, part.shape[axis] - 1, 1);
    part = part.sliced(axis, 0, 1);
  }
  builder.copy(elements, part);
}

}  // namespace rush::ops
