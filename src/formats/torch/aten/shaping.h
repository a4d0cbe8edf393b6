#pragma once

// What the operators that view, join and index tensors have in common.

#include "formats/torch/aten/call.h"

namespace rush::torch {

// As resolve_axis, but a tensor without axes takes 0 and -1 too.
int64_t axis_of(const TensorRef& tensor, const IValue& axis);
// "[1,3,224,224]", as they are in this call.
std::string describe_sizes(const Sizes& sizes);
// Throws unless the tensor, which `what` names, has from `least` to `most` axes.
void require_axes(const TensorRef& tensor, size_t least, size_t most,
                  std::string_view what = "its input");
// Throws unless the tensor has these sizes.
void require_sizes(Recorder& r, const TensorRef& tensor, const Sizes& sizes, std::string_view what);
// Throws unless the tensor has the dtype of the operator's input.
void require_dtype_of(const TensorRef& input, const TensorRef& tensor, std::string_view what);
// The elements of a tensor that must be int32 or int64.
ValueId index_values(Recorder& r, const TensorRef& index);

// The sizes that the tensors broadcast to.
Sizes common_sizes(Recorder& r, std::span<const TensorRef> tensors);
// A view that has at least `rank` axes; the new ones come first.
TensorRef with_leading_axes(Recorder& r, TensorRef tensor, size_t rank);
// A view in which each of `from` has moved to its place in `to`, and the others keep their order.
TensorRef move_axes(Recorder& r, const TensorRef& tensor, const Dims& from, const Dims& to);
TensorRef swap_axes(Recorder& r, const TensorRef& tensor, int64_t a, int64_t b);
// All the elements along one axis.
inline TensorRef flattened(Recorder& r, const TensorRef& tensor) {
  return tensor->rank() == 0 ? unsqueeze(r, tensor, 0) : flatten(r, tensor, 0, -1);
}
// Views that the primitives of record/views.h do not make up.
TensorRef diagonal_of(Recorder& r, const TensorRef& tensor, int64_t offset, int64_t a, int64_t b);
// `axis` counts the windows, whose elements lie along a new last axis.
TensorRef windows_of(Recorder& r, const TensorRef& tensor, int64_t axis, int64_t size,
                     int64_t step);

// An optional MemoryFormat argument.
MemoryFormat memory_format_or(const IValue& argument, MemoryFormat fallback);
// A row-major copy.
inline TensorRef packed_copy(Recorder& r, const TensorRef& tensor) {
  return r.tensor(r.value(tensor));
}
// The order in which PyTorch lays out what it pads, joins or shuffles: channels last if this tensor
// has them so, and otherwise row-major.
Dims suggested_order(const TensorRef& tensor);
ValueId filled_with(Recorder& r, double number, DType dtype, const Sizes& sizes);

}  // namespace rush::torch
