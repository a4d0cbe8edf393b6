// Operators that reach past a tensor to its storage, or to its elements' bits.

#include "base/limits.h"
#include "formats/torch/aten/shaping.h"
#include "formats/torch/aten/tables.h"

namespace rush::torch {
namespace {

// `a` holds size, stride and storage_offset.
Geometry stated_geometry(Recorder& r, const TensorRef& x, Arguments a) {
  return {a[0].to_ints(), a[1].to_ints(),
          a[2].is_none() ? fixed_geometry(r, x).offset : a[2].to_int()};
}

// A row-major view of the storage from `offset` on.
TensorRef storage_stretch(Recorder& r, const TensorRef& x, int64_t offset, const Dims& shape) {
  return as_strided(r, x, {shape, dense_strides(shape), offset});
}

TensorRef whole_storage(Recorder& r, const TensorRef& x) {
  r.pin();
  return storage_stretch(r, x, 0, {x->storage->count()});
}

IValue storage_view(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  return as_strided(r, x, stated_geometry(r, x, a.subspan(1)));
}

IValue storage_with_view_replaced(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  const TensorRef copy = packed_copy(r, whole_storage(r, x));
  const TensorRef view = as_strided(r, copy, stated_geometry(r, x, a.subspan(2)));
  require_sizes(r, a[1].to_tensor(), r.sym_sizes(view), "its source");
  invoke(r, "aten::copy_", {view, a[1]});
  return as_strided(r, copy, fixed_geometry(r, x));
}

// A view from the tensor's first element on, of a storage that has grown if it had to. What PyTorch
// leaves uninitialised is zero.
TensorRef resized_view(Recorder& r, const TensorRef& x, const Sizes& sizes, const IValue& format) {
  if (format.is_none() && sizes == r.sym_sizes(x)) return alias(r, x);
  const Dims shape = IValue(sizes).to_ints();
  check_shape(shape);
  const int64_t offset = fixed_geometry(r, x).offset;
  const int64_t needed = element_count(shape) == 0 ? 0 : offset + element_count(shape);
  if (const int64_t missing = needed - x->storage->count(); missing > 0) {
    const IValue grown =
        invoke(r, "aten::constant_pad_nd", {whole_storage(r, x), Dims{0, missing}});
    r.fill(x->storage, r.value(grown), Geometry::dense({needed}));
  }
  const Dims order = order_for(storage_stretch(r, x, offset, shape),
                               memory_format_or(format, MemoryFormat::kContiguous));
  return as_strided(r, x, {shape, Geometry::dense(shape, order).strides, offset});
}

Sizes sizes_or_those_of(Recorder& r, const IValue& argument) {
  return argument.is<TensorRef>() ? r.sym_sizes(argument.to_tensor()) : argument.to_sizes();
}

IValue storage_resize(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  r.rebind(x, resized_view(r, x, sizes_or_those_of(r, a[1]), a[2]));
  return x;
}

IValue storage_resized_copy(Recorder& r, Arguments a) {
  return resized_view(r, clone(r, a[0].to_tensor()), sizes_or_those_of(r, a[1]), a[2]);
}

IValue storage_of_other(Recorder& r, Arguments a) {
  require_dtype_of(a[0].to_tensor(), a[1].to_tensor(), "its source");
  return alias(r, a[1].to_tensor());
}

IValue storage_emptied(Recorder& r, Arguments a) {
  return r.tensor(filled_with(r, 0, a[0].to_tensor()->dtype(), {0}));
}

DType unsigned_like(DType dtype) {
  switch (dtype_size(dtype)) {
    case 1:
      return DType::kUint8;
    case 2:
      return DType::kUint16;
    case 4:
      return DType::kUint32;
    default:
      return DType::kUint64;
  }
}

ValueId same_bits_as(Recorder& r, ValueId value, DType to) {
  if (to == DType::kBool || r.dtype(value) == DType::kBool) {
    value = r.cast(value, DType::kUint8);
    if (to == DType::kBool) return r.cast(value, to);
  }
  return r.dtype(value) == to ? value : r.add<ops::BitCast>({value}, to);
}

// Splits or joins the unsigned numbers along the last axis, the lowest bits first.
ValueId regrouped_bits(Recorder& r, ValueId bits, DType to) {
  using Kind = ops::Binary::Kind;
  const DType from = r.dtype(bits);
  const bool splits = dtype_size(to) < dtype_size(from);
  const DType wide = splits ? from : to;
  const auto width = static_cast<int64_t>(value_bits(splits ? to : from));
  const int64_t parts = static_cast<int64_t>(value_bits(wide)) / width;
  const ValueId shifts = r.cast(r.times(r.range(r.index(parts)), r.index(width)), wide);
  if (splits) {
    const ValueId pieces = r.cast(r.binary(Kind::kShiftRight, r.unsqueeze(bits, {-1}), shifts), to);
    return r.value(flatten(r, r.tensor(pieces), -2, -1));
  }
  const IValue groups =
      invoke(r, "aten::unflatten", {r.tensor(r.cast(bits, to)), -1, Dims{-1, parts}});
  return r.reduce(ops::Reduce::Kind::kSum, r.binary(Kind::kShiftLeft, r.value(groups), shifts),
                  {-1}, false);
}

IValue storage_as_dtype(Recorder& r, Arguments a) {
  const TensorRef& x = a[0].to_tensor();
  const DType to = real_dtype(a[1].to_int());
  if (to == x->dtype()) return alias(r, x);
  ValueId bits = r.value(x);
  if (dtype_size(to) != dtype_size(x->dtype())) {
    require_axes(x, 1, limits::kRank);
    bits = regrouped_bits(r, same_bits_as(r, bits, unsigned_like(x->dtype())), unsigned_like(to));
  }
  return r.mirror(x, same_bits_as(r, bits, to));
}

constexpr Row kStorageRows[] = {
    {"as_strided(Tensor self, int[] size, int[] stride, int? storage_offset=None)", storage_view,
     Row::kView},
    {"as_strided_scatter(Tensor self, Tensor src, int[] size, int[] stride, "
     "int? storage_offset=None)",
     storage_with_view_replaced},
    {"resize_(Tensor self, int[] size, *, int? memory_format=None)", storage_resize},
    {"resize_as_(Tensor self, Tensor the_template, *, int? memory_format=None)", storage_resize},
    {"resize(Tensor self, int[] size, *, int? memory_format=None)", storage_resized_copy},
    {"resize_as(Tensor self, Tensor the_template, *, int? memory_format=None)",
     storage_resized_copy},
    {"set(Tensor self, Tensor source)", storage_of_other, Row::kView},
    {"set(Tensor self)", storage_emptied, Row::kView},
    {"view(Tensor self, int dtype)", storage_as_dtype, Row::kView},
};

}  // namespace

Table storage_operators() { return kStorageRows; }

}  // namespace rush::torch
