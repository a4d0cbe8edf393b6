#include "kernels/copy.h"

#include <cstring>

#include "kernels/hints.h"

namespace rush::kernels {
namespace {

// Below this many elements, a call or a partly filled vector costs more than it saves.
constexpr int64_t kShortRun = 8;

template <size_t Size>
void copy_runs(const Plane& plane) {
  constexpr auto kSize = static_cast<ptrdiff_t>(Size);
  const auto& [to, from, unused_a, unused_b] = plane.operands;
  for (int64_t row = 0; row < plane.rows; ++row) {
    std::memcpy(static_cast<std::byte*>(to.data) + row * to.row_stride * kSize,
                static_cast<const std::byte*>(from.data) + row * from.row_stride * kSize,
                plane.columns * Size);
  }
}

// Columns is 0 where the count is known only at run time.
template <size_t Size, int64_t Columns>
void copy_columns(const Plane& plane) {
  constexpr auto kSize = static_cast<ptrdiff_t>(Size);
  const Plane::Operand to = plane.operands[0];
  const Plane::Operand from = plane.operands[1];
  const int64_t columns = Columns > 0 ? Columns : plane.columns;
  auto* target = static_cast<std::byte*>(to.data);
  const auto* source = static_cast<const std::byte*>(from.data);
  for (int64_t row = 0, rows = plane.rows; row < rows; ++row) {
    RUSH_UNROLL_FOUR for (int64_t i = 0; i < columns; ++i) {
      std::memcpy(target + (row * to.row_stride + i * to.column_stride) * kSize,
                  source + (row * from.row_stride + i * from.column_stride) * kSize, Size);
    }
  }
}

// Rows as short as a picture's channels or a pixel shuffle's blocks are unrolled.
template <size_t Size>
void copy_elements(const Plane& plane) {
  switch (plane.columns) {
    case 2:
      return copy_columns<Size, 2>(plane);
    case 3:
      return copy_columns<Size, 3>(plane);
    case 4:
      return copy_columns<Size, 4>(plane);
    default:
      return copy_columns<Size, 0>(plane);
  }
}

template <size_t Size>
auto plain_kernel(bool runs) {
  return runs ? copy_runs<Size> : copy_elements<Size>;
}

// Null where none applies.
auto transposing_kernel(const KernelSet& kernels, const Plane& plane) {
  const auto& [to, from, unused_a, unused_b] = plane.operands;
  decltype(kernels.transpose) kernel = nullptr;
  if (to.column_stride != 1 || from.row_stride != 1) return kernel;
  if (plane.rows >= kShortRun && plane.columns >= kShortRun) return kernels.transpose;
  if (plane.rows >= kShortRun && plane.columns == kColours && to.row_stride == kColours)
    return kernels.interleave_colours;
  if (plane.columns >= kShortRun && plane.rows == kColours && from.column_stride == kColours)
    return kernels.separate_colours;
  return kernel;
}

}  // namespace

StridedCopy::StridedCopy(const KernelSet& kernels, DimSpan shape, size_t element_size,
                         const Dims& from_strides, const Dims& to_strides)
    : nest_(shape,
            std::array<LoopNest::Operand, 2>{
                {{to_strides, element_size}, {from_strides, element_size}}},
            /*transposing=*/true) {
  const Plane& plane = nest_.pattern();
  const bool long_rows = plane.operands[0].column_stride == 1 && plane.columns >= kShortRun;
  const bool runs = long_rows && plane.operands[1].column_stride == 1;
  kernel_ = element_size == sizeof(float) && !runs ? transposing_kernel(kernels, plane) : nullptr;
  if (kernel_ != nullptr) {
    name_ = "transpose";
    return;
  }
  switch (element_size) {
    case 1:
      kernel_ = plain_kernel<1>(runs);
      break;
    case 2:
      kernel_ = plain_kernel<2>(runs);
      break;
    case 4:
      kernel_ = plain_kernel<4>(runs);
      break;
    case 8:
      kernel_ = plain_kernel<8>(runs);
      break;
    default:
      kernel_ = plain_kernel<16>(runs);
  }
}

void StridedCopy::run(const std::byte* from, std::byte* to, const Team& team) const {
  nest_.run({to, const_cast<std::byte*>(from)}, team, kernel_);
}

}  // namespace rush::kernels
