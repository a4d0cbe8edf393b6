#pragma once

// The views that all others are made of. Each shares its input's storage where PyTorch's does, and
// keeps sizes symbolic unless it says otherwise. Negative axes count from the end.

#include "formats/torch/record/recorder.h"
#include "formats/torch/scalar_type.h"

namespace rush::torch {

TensorRef alias(Recorder& r, const TensorRef& tensor);
TensorRef permute(Recorder& r, const TensorRef& tensor, const Dims& order);
// Bounds may count from the end, and are clamped; Composer::kEnd is the end. The step is positive.
TensorRef slice(Recorder& r, const TensorRef& tensor, int64_t axis, const SymInt& first,
                const SymInt& end, int64_t step = 1);
TensorRef select(Recorder& r, const TensorRef& tensor, int64_t axis, const SymInt& index);
// -1 keeps a size.
TensorRef expand(Recorder& r, const TensorRef& tensor, const Sizes& sizes);
// A view where the strides allow one, and otherwise a copy. One -1 takes what is left.
TensorRef reshape(Recorder& r, const TensorRef& tensor, const Sizes& sizes);
// The same for the axes from `first` to `last` made one, without asking for sizes.
TensorRef flatten(Recorder& r, const TensorRef& tensor, int64_t first, int64_t last);
TensorRef unsqueeze(Recorder& r, const TensorRef& tensor, int64_t axis);
// The axis must have size 1.
TensorRef squeeze(Recorder& r, const TensorRef& tensor, int64_t axis);

// The tensor itself if it lies without gaps in that order, and otherwise a copy that does.
TensorRef contiguous(Recorder& r, const TensorRef& tensor, DimSpan order = {});
// A copy in a memory format; kPreserve follows the tensor.
TensorRef clone(Recorder& r, const TensorRef& tensor,
                MemoryFormat format = MemoryFormat::kPreserve);
// The order of axes that a format means for this tensor. Throws if it has the wrong rank for it.
Dims order_for(const TensorRef& tensor, MemoryFormat format);

// These two pin the recording. The offset counts from the storage's start.
const Geometry& fixed_geometry(Recorder& r, const TensorRef& tensor);
TensorRef as_strided(Recorder& r, const TensorRef& tensor, Geometry geometry);

}  // namespace rush::torch
