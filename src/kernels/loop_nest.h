#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "base/shape.h"
#include "base/team.h"
#include "kernels/kernel_set.h"

namespace rush::kernels {

// A walk over every element of a few tensors of one shape and any strides, as a series of planes.
// The first operand is the one written, and sets the order. Axes are merged wherever all agree.
class LoopNest {
 public:
  static constexpr size_t kMostOperands = 4;
  using Pointers = std::array<std::byte*, kMostOperands>;

  struct Operand {
    Dims strides;
    size_t element_size;
  };

  // With `transposing`, rows run along the second operand's fastest axis where that is not the
  // columns', so that both sides of a copy use whole cache lines.
  LoopNest(DimSpan shape, std::span<const Operand> operands, bool transposing = false);

  // The whole extent and the strides, which every plane shares.
  const Plane& pattern() const { return pattern_; }

  template <class Kernel>
  void run(const Pointers& data, const Team& team, const Kernel& kernel) const {
    team.for_ranges(tasks_, elements_ / 2, [&](int64_t begin, int64_t end, int /*thread*/) {
      for (int64_t task = begin; task < end; ++task) kernel(plane_at(data, task));
    });
  }

 private:
  struct Axis {
    int64_t size = 1;
    std::array<ptrdiff_t, kMostOperands> strides{};
  };

  static std::vector<Axis> merged_axes(DimSpan shape, std::span<const Operand> operands);
  Plane plane_at(const Pointers& data, int64_t task) const;

  std::vector<Axis> outer_;
  std::array<ptrdiff_t, kMostOperands> element_sizes_{};
  size_t operand_count_;
  Plane pattern_{};
  int64_t block_rows_ = 1;
  int64_t block_columns_ = 1;
  int64_t elements_;
  int64_t tasks_ = 0;
};

}  // namespace rush::kernels
