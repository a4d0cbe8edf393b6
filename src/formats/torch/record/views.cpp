#include "formats/torch/record/views.h"

#include <algorithm>
#include <utility>

#include "ops/views.h"
#include "plan/view.h"

namespace rush::torch {
namespace {

bool is_dense_in(const Geometry& geometry, DimSpan order) {
  return element_count(geometry.shape) == 0 ||
         same_strides(geometry.shape, geometry.strides,
                      Geometry::dense(geometry.shape, order).strides);
}

Geometry without_axis(Geometry geometry, size_t axis) {
  geometry.shape.erase(geometry.shape.begin() + axis);
  geometry.strides.erase(geometry.strides.begin() + axis);
  return geometry;
}

// `elements` are those of `tensor`, in another shape.
TensorRef view_or_copy(Recorder& r, const TensorRef& tensor, ValueId elements) {
  const Geometry& from = tensor->geometry;
  Geometry to = Geometry::dense(r.shape_hint(elements));
  to.offset = from.offset;
  if (to.shape == from.shape) return r.view(tensor, elements, from);
  if (is_dense_in(from, {})) return r.view(tensor, elements, std::move(to));
  const std::optional<View> view =
      View{{tensor->dtype(), from.shape}, from.strides}.reshaped(to.shape);
  if (!view) return r.kindred_copy(tensor, elements, {});
  to.strides = view->strides;
  return r.view(tensor, elements, std::move(to));
}

}  // namespace

TensorRef alias(Recorder& r, const TensorRef& tensor) {
  return r.view(tensor, r.value(tensor), tensor->geometry);
}

TensorRef permute(Recorder& r, const TensorRef& tensor, const Dims& order) {
  const Geometry& from = tensor->geometry;
  if (order.size() != tensor->rank()) {
    fail(ErrorKind::kBadInput, "the order {} does not suit a tensor of shape {}.", to_string(order),
         to_string(from.shape));
  }
  ops::mark_axes(order, order.size());
  Dims axes;
  for (const int64_t axis : order)
    axes.push_back(static_cast<int64_t>(resolve_axis(axis, order.size())));
  if (axes == row_major_order(axes.size())) return alias(r, tensor);
  return r.view(tensor, r.transpose(r.value(tensor), axes),
                {permuted(from.shape, axes), permuted(from.strides, axes), from.offset});
}

TensorRef slice(Recorder& r, const TensorRef& tensor, int64_t axis, const SymInt& first,
                const SymInt& end, int64_t step) {
  if (step <= 0) fail(ErrorKind::kBadInput, "a slice's step is {}, but must be positive.", step);
  Geometry to = tensor->geometry;
  const size_t along = resolve_axis(axis, to.shape.size());
  const int64_t size = to.shape[along];
  const ValueId whole = r.value(tensor);
  const int64_t longest = r.has_free_shape(whole) ? Recorder::kEnd : size;
  if (step == 1 && first.is_constant() && first.hint() == 0 && end.is_constant() &&
      end.hint() >= longest) {
    return alias(r, tensor);
  }
  const ValueId part = r.slice(whole, axis, r.list_of({first}), r.list_of({end}), step);
  const int64_t start = first.hint() < 0 ? std::max(first.hint(), -size) + size : first.hint();
  to.shape = r.shape_hint(part);
  to.offset += std::min(start, size) * to.strides[along];
  to.strides[along] *= std::min(step, std::max<int64_t>(size, 1));
  return r.view(tensor, part, std::move(to));
}

TensorRef select(Recorder& r, const TensorRef& tensor, int64_t axis, const SymInt& index) {
  const size_t along = resolve_axis(axis, tensor->rank());
  const int64_t size = tensor->shape_hint()[along];
  if (index.hint() < -size || index.hint() >= size) {
    fail(ErrorKind::kBadInput, "index {} is out of range for axis {} of a tensor of shape {}.",
         index.hint(), along, to_string(tensor->shape_hint()));
  }
  // At sizes where the index is out of range the slice is empty, and squeezing it fails.
  return squeeze(r, slice(r, tensor, axis, index, index == -1 ? Recorder::kEnd : index + 1), axis);
}

TensorRef expand(Recorder& r, const TensorRef& tensor, const Sizes& sizes) {
  const Geometry& from = tensor->geometry;
  const ptrdiff_t added = std::ssize(sizes) - std::ssize(from.shape);
  Sizes asked = sizes;
  Dims hints;
  bool suits = added >= 0;
  for (ptrdiff_t axis = 0; axis < std::ssize(sizes); ++axis) {
    const int64_t size = sizes[axis].hint();
    hints.push_back(size);
    if (!suits || axis < added) continue;
    const int64_t old = from.shape[axis - added];
    suits = size == -1 || size == old || old == 1;
    if (size == -1 && sizes[axis] == -1) asked[axis] = 1;
  }
  if (!suits) {
    fail(ErrorKind::kBadInput, "a tensor of shape {} cannot be expanded to {}.",
         to_string(from.shape), to_string(hints));
  }
  const ValueId before = r.value(tensor);
  const ValueId after = r.expand(before, r.list_of(asked));
  const Dims& shape = r.shape_hint(after);
  if (shape == from.shape && !r.has_free_shape(after)) return alias(r, tensor);
  Dims strides(shape.size(), 0);
  for (size_t axis = 0; axis < from.shape.size(); ++axis) {
    if (shape[axis + added] == from.shape[axis]) strides[axis + added] = from.strides[axis];
  }
  return r.view(tensor, after, {shape, std::move(strides), from.offset});
}

TensorRef reshape(Recorder& r, const TensorRef& tensor, const Sizes& sizes) {
  const ValueId before = r.value(tensor);
  const ValueId after = r.reshape(before, r.list_of(sizes));
  const bool same = !r.has_free_shape(after) && r.shape_hint(after) == tensor->shape_hint();
  return view_or_copy(r, tensor, same ? before : after);
}

TensorRef flatten(Recorder& r, const TensorRef& tensor, int64_t first, int64_t last) {
  const size_t rank = std::max<size_t>(tensor->rank(), 1);
  const auto from = static_cast<ptrdiff_t>(resolve_axis(first, rank));
  const auto to = static_cast<ptrdiff_t>(resolve_axis(last, rank));
  if (from > to)
    fail(ErrorKind::kBadInput, "its first axis, {}, comes after its last, {}.", first, last);
  if (tensor->rank() == 0) return unsqueeze(r, tensor, 0);
  if (from == to) return tensor;
  if (from == 1 && to == std::ssize(tensor->shape_hint()) - 1)
    return view_or_copy(r, tensor, r.add<ops::Flatten>({r.value(tensor)}, from));
  Sizes sizes = r.sym_sizes(tensor);
  sizes[from] = product({sizes.begin() + from, sizes.begin() + to + 1});
  sizes.erase(sizes.begin() + from + 1, sizes.begin() + to + 1);
  return reshape(r, tensor, sizes);
}

TensorRef unsqueeze(Recorder& r, const TensorRef& tensor, int64_t axis) {
  Geometry to = tensor->geometry;
  const size_t place = resolve_axis(axis, to.shape.size() + 1);
  to.strides.insert(to.strides.begin() + place,
                    place < to.shape.size() ? to.shape[place] * to.strides[place] : 1);
  to.shape.insert(to.shape.begin() + place, 1);
  return r.view(tensor, r.unsqueeze(r.value(tensor), {axis}), std::move(to));
}

TensorRef squeeze(Recorder& r, const TensorRef& tensor, int64_t axis) {
  const ValueId squeezed = r.squeeze(r.value(tensor), {axis});
  return r.view(tensor, squeezed,
                without_axis(tensor->geometry, resolve_axis(axis, tensor->rank())));
}

TensorRef contiguous(Recorder& r, const TensorRef& tensor, DimSpan order) {
  const ValueId elements = r.value(tensor);
  if (!is_dense_in(tensor->geometry, order)) return r.kindred_copy(tensor, elements, order);
  // At other sizes it may be a copy, so a write to it must be told from one to the tensor.
  return r.has_free_shape(elements) ? alias(r, tensor) : tensor;
}

TensorRef clone(Recorder& r, const TensorRef& tensor, MemoryFormat format) {
  return r.tensor(r.value(tensor), order_for(tensor, format));
}

Dims order_for(const TensorRef& tensor, MemoryFormat format) {
  const size_t rank = tensor->rank();
  if (format == MemoryFormat::kContiguous) return row_major_order(rank);
  if (format == MemoryFormat::kPreserve)
    return memory_order(tensor->geometry.shape, tensor->geometry.strides);
  const size_t wanted = format == MemoryFormat::kChannelsLast ? 4 : 5;
  if (format > MemoryFormat::kChannelsLast3d || rank != wanted) {
    fail(ErrorKind::kBadInput, "memory format {} does not suit a tensor of shape {}.",
         static_cast<int>(format), to_string(tensor->shape_hint()));
  }
  return channels_last_order(rank);
}

const Geometry& fixed_geometry(Recorder& r, const TensorRef& tensor) {
  if (r.has_free_shape(r.value(tensor))) r.pin();
  return tensor->geometry;
}

TensorRef as_strided(Recorder& r, const TensorRef& tensor, Geometry geometry) {
  fixed_geometry(r, tensor);
  if (geometry.reach() > tensor->storage->count()) {
    fail(ErrorKind::kBadInput,
         "shape {}, strides {} and offset {} reach outside a storage of {} elements.",
         to_string(geometry.shape), to_string(geometry.strides), geometry.offset,
         tensor->storage->count());
  }
  auto view = std::make_shared<TensorObject>(TensorObject{tensor->storage, std::move(geometry)});
  r.value(view);
  return view;
}

}  // namespace rush::torch
