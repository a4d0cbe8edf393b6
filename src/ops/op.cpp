#include "ops/op.h"

#include "kernels/copy.h"

namespace rush::ops {

View StepBuilder::input(size_t index, const Layout& layout) {
  View view = input(index);
  if (view.fits(layout)) return view;
  for (const View& other : copies_of(index)) {
    if (!other.fits(layout)) continue;
    keep_alive(other);
    return other;
  }
  view = copied(view, layout);
  copies_of(index).push_back(view);
  return view;
}

Address StepBuilder::dense_input(size_t index) {
  return has(index) ? input(index, Layout::row_major(shape(index).size())).address : Address{};
}

View StepBuilder::copied(const View& view, const Layout& layout) {
  View result = temporary(view, layout.order);
  copy(view, result);
  return result;
}

void StepBuilder::copy(const View& from, const View& to) {
  if (to.count() == 0 || from.same_elements(to)) return;
  const kernels::StridedCopy kernel(cpu().kernels, to.shape, dtype_size(to.dtype), from.strides,
                                    to.strides);
  emit({kernel.name(),
        [kernel, source = from.address, target = to.address,
         alike = same_strides(to.shape, from.strides, to.strides)](const Frame& frame) {
          // A cache that grows in place is both an input and the start of an output.
          if (alike && frame.at<std::byte>(source) == frame.at<std::byte>(target)) return;
          kernel.run(frame.at<std::byte>(source), frame.at<std::byte>(target), frame.team());
        }});
}

DType common_dtype(std::span<const DType> inputs) {
  for (const DType dtype : inputs) {
    if (dtype != DType::kUnknown && dtype != inputs[0]) {
      fail(ErrorKind::kDamaged, "its inputs are {} and {}, but must have one type.",
           dtype_name(inputs[0]), dtype_name(dtype));
    }
  }
  return inputs[0];
}

DType float32_only(std::span<const DType> inputs) {
  for (const DType dtype : inputs) {
    if (dtype != DType::kUnknown && dtype != DType::kFloat32) {
      fail(ErrorKind::kUnsupported, "on {}; export the model in float32", dtype_name(dtype));
    }
  }
  return DType::kFloat32;
}

void require_arithmetic(DType dtype) {
  visit_dtype(dtype, [](auto) {});
}

void require_rank_at_least(const Dims& shape, size_t rank, std::string_view meaning) {
  if (shape.size() < rank) {
    fail(ErrorKind::kBadInput, "its input has shape {}, but must be {}.", to_string(shape),
         meaning);
  }
}

std::vector<bool> mark_axes(DimSpan axes, size_t rank) {
  std::vector<bool> marked(rank, false);
  for (const int64_t axis : axes) {
    const size_t index = resolve_axis(axis, rank);
    if (marked[index]) fail(ErrorKind::kDamaged, "axes {} name an axis twice.", to_string(axes));
    marked[index] = true;
  }
  return marked;
}

}  // namespace rush::ops
