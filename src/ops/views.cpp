#include "ops/views.h"

#include <algorithm>
#include <optional>

#include "base/limits.h"

namespace rush::ops {
namespace {

Dims order_for(const Transpose& transpose, size_t rank) {
  if (transpose.order.empty()) {
    Dims order = row_major_order(rank);
    const bool all = transpose.default_order == Transpose::Default::kReverse || rank < 2;
    std::reverse(all ? order.begin() : order.end() - 2, order.end());
    return order;
  }
  if (transpose.order.size() != rank ||
      !std::ranges::is_permutation(transpose.order, row_major_order(rank))) {
    fail(ErrorKind::kBadInput, "{} is not an order of {} axes.", to_string(transpose.order), rank);
  }
  return transpose.order;
}

View apply_slice(View view, const Inputs& inputs) {
  const Dims starts = inputs.ints(1);
  const Dims ends = inputs.ints(2);
  const Dims axes = inputs.has(3) ? inputs.ints(3) : row_major_order(starts.size());
  const Dims steps = inputs.has(4) ? inputs.ints(4) : Dims(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size() || std::ranges::count(steps, 0) > 0) {
    fail(ErrorKind::kDamaged, "starts {}, ends {}, axes {} and steps {} do not make a slice.",
         to_string(starts), to_string(ends), to_string(axes), to_string(steps));
  }
  mark_axes(axes, view.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = resolve_axis(axes[i], view.rank());
    const int64_t size = view.shape[axis];
    if (size == 0) continue;
    const int64_t step = std::clamp(steps[i], -limits::kElements, limits::kElements);
    const auto bound = [&](int64_t index, int64_t lowest) {
      return std::clamp(index < 0 ? index + size : index, lowest, step > 0 ? size : size - 1);
    };
    const int64_t first = bound(starts[i], 0);
    const int64_t distance = step > 0 ? bound(ends[i], 0) - first : first - bound(ends[i], -1);
    view = view.sliced(axis, first, ceil_div(std::max<int64_t>(distance, 0), std::abs(step)), step);
  }
  return view;
}

}  // namespace

void emit_reshape(StepBuilder& builder, const View& view) {
  const Dims& shape = builder.output_type(0).shape;
  if (std::optional<View> same = view.reshaped(shape)) return builder.alias(0, std::move(*same));
  const Address output = builder.output(Layout::row_major(shape.size())).address;
  builder.copy(view, {view.type(), dense_strides(view.shape), output});
}

void Reshaping::plan(StepBuilder& builder) const { emit_reshape(builder, builder.input(0)); }

std::vector<Dims> Reshape::infer(const Inputs& inputs) const {
  const TensorType& input = *inputs.find(0);
  const Dims wanted = inputs.ints(1);
  Dims shape = wanted;
  for (size_t axis = 0; zero_keeps_size && axis < std::min(shape.size(), input.rank()); ++axis) {
    if (shape[axis] == 0) shape[axis] = input.shape[axis];
  }
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  check_shape(shape);
  const int64_t stated = element_count(shape);
  if (open != shape.end() && stated > 0) *open = input.count() / stated;
  if (element_count(shape) != input.count()) {
    fail(ErrorKind::kBadInput, "shape {} cannot be reshaped to {}.", to_string(input.shape),
         to_string(wanted));
  }
  return {shape};
}

std::vector<Dims> Flatten::infer(const Inputs& inputs) const {
  const DimSpan shape = inputs.shape(0);
  const size_t first = axis == std::ssize(shape) ? shape.size() : resolve_axis(axis, shape.size());
  return {Dims{element_count(shape.first(first)), element_count(shape.subspan(first))}};
}

std::vector<Dims> Squeeze::infer(const Inputs& inputs) const {
  const Dims& input = inputs.shape(0);
  const Dims axes = inputs.ints(1);
  const std::vector<bool> named = mark_axes(axes, input.size());
  Dims shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (named[axis] && input[axis] != 1) {
      fail(ErrorKind::kBadInput, "axis {} of shape {} is not of size 1.", axis, to_string(input));
    }
    if (inputs.has(1) ? !named[axis] : input[axis] != 1) shape.push_back(input[axis]);
  }
  return {shape};
}

std::vector<Dims> Unsqueeze::infer(const Inputs& inputs) const {
  const Dims axes = inputs.ints(1);
  auto next = inputs.shape(0).begin();
  Dims shape;
  for (const bool added : mark_axes(axes, inputs.shape(0).size() + axes.size())) {
    shape.push_back(added ? 1 : *next++);
  }
  return {shape};
}

std::vector<Dims> Transpose::infer(const Inputs& inputs) const {
  return {permuted(inputs.shape(0), order_for(*this, inputs.shape(0).size()))};
}

void Transpose::plan(StepBuilder& builder) const {
  builder.alias(0, builder.input(0).transposed(order_for(*this, builder.shape(0).size())));
}

std::vector<Dims> Slice::infer(const Inputs& inputs) const {
  return {apply_slice({*inputs.find(0), Dims(inputs.shape(0).size(), 0)}, inputs).shape};
}

std::optional<int64_t> Slice::lone_row(const Inputs& inputs) const {
  // In bytes whose rows alone lie apart, a slice's offset is its first row.
  View bytes{{DType::kUint8, inputs.shape(0)}, Dims(inputs.shape(0).size(), 0)};
  if (bytes.rank() < 2) return std::nullopt;
  const size_t rows = bytes.rank() - 2;
  bytes.strides[rows] = 1;
  const View part = apply_slice(bytes, inputs);
  return part.shape[rows] == 1 ? std::optional<int64_t>(part.address.offset) : std::nullopt;
}

void Slice::plan(StepBuilder& builder) const {
  builder.alias(0, apply_slice(builder.input(0), builder));
}

std::vector<Dims> Expand::infer(const Inputs& inputs) const {
  return {broadcast_shapes(inputs.shape(0), inputs.ints(1))};
}

void Expand::plan(StepBuilder& builder) const {
  builder.alias(0, builder.input(0).broadcast_to(builder.output_type(0).shape));
}

std::vector<Dims> Split::infer(const Inputs& inputs) const {
  const Dims& shape = inputs.shape(0);
  const size_t along = resolve_axis(axis, shape.size());
  const Dims sizes = inputs.ints(1);
  const int64_t even = ceil_div(shape[along], static_cast<int64_t>(parts));
  std::vector<Dims> shapes(parts, shape);
  bool fits = sizes.empty() || sizes.size() == parts;
  int64_t left = shape[along];
  for (size_t i = 0; fits && i < parts; ++i) {
    const int64_t size = sizes.empty() ? std::min(even, left) : sizes[i];
    fits = size >= 0 && size <= left;
    shapes[i][along] = size;
    if (fits) left -= size;
  }
  if (!fits || left != 0) {
    fail(ErrorKind::kBadInput, "axis {} of shape {} cannot be split into {} parts of sizes {}.",
         axis, to_string(shape), parts, to_string(sizes));
  }
  return shapes;
}

void Split::plan(StepBuilder& builder) const {
  const View input = builder.input(0);
  const size_t along = resolve_axis(axis, input.rank());
  int64_t first = 0;
  for (size_t i = 0; i < parts; ++i) {
    const int64_t size = builder.output_type(i).shape[along];
    builder.alias(i, input.sliced(along, first, size));
    first += size;
  }
}

}  // namespace rush::ops
