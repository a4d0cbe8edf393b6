#pragma once

// The first half of every gather and scatter: a step that checks the indices, and turns them into
// the offsets of the slices that they choose.

#include "ops/op.h"
#include "ops/strided_runs.h"

namespace rush::ops {

// What a negative index means.
enum class Negatives : uint8_t { kFromEnd, kRefused };

// Throws unless it is int32 or int64.
void require_index_dtype(DType dtype);
// Throws unless the input, which `meaning` names, is int64 or absent.
void require_int64(DType dtype, std::string_view meaning);
// Counts a negative index from the end; throws if it is out of range.
int64_t checked_index(int64_t index, int64_t size, Negatives negatives = Negatives::kFromEnd);

// Slices of one shape, at places in a tensor that a run decides.
struct Slices {
  // Of a tensor [leading axes..., the axes of `offsets`..., a slice's axes...] that holds them one
  // after another, each with its elements in the order of runs().
  Layout stacked_layout(size_t leading_axes = 0) const;
  StridedRuns runs() const;

  View offsets;  // int64, dense and row-major; they count elements
  Dims shape;
  Dims strides;
};

// Each index chooses along `axis`, and its slice is all that lies after that axis.
Slices locate_along(StepBuilder& builder, const View& data, const View& indices, size_t axis,
                    Negatives negatives = Negatives::kFromEnd);

// Each index chooses one element: along `axis` by its value, along the others by its own place.
Slices locate_elements(StepBuilder& builder, const View& data, const View& indices, size_t axis,
                       Negatives negatives = Negatives::kFromEnd);
void check_element_indices(const Dims& data, const Dims& indices, size_t axis);

// The last axis of `indices` holds tuples, which choose along the axes after the batch's.
Slices locate_tuples(StepBuilder& builder, const View& data, const View& indices,
                     size_t batch_axes);
// Checks the shapes, and returns that of the chosen slices, stacked.
Dims tuple_slices_shape(const Dims& data, const Dims& indices, int64_t batch_axes);

}  // namespace rush::ops
