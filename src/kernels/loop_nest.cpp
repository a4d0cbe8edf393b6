#include "kernels/loop_nest.h"

#include <cstdlib>

namespace rush::kernels {
namespace {

constexpr int64_t kBlockElements = 8192;
// A transposing block reads this many runs at once, and they should all stay in the first cache.
constexpr int64_t kTransposedColumns = 128;
constexpr int64_t kRowGranule = 16;

}  // namespace

// Outermost first.
std::vector<LoopNest::Axis> LoopNest::merged_axes(DimSpan shape,
                                                  std::span<const Operand> operands) {
  std::vector<Axis> axes;
  for (const int64_t index : memory_order(shape, operands[0].strides)) {
    if (shape[index] == 1) continue;
    Axis axis{.size = shape[index]};
    bool continues = !axes.empty();
    for (size_t i = 0; i < operands.size(); ++i) {
      axis.strides[i] = operands[i].strides[index];
      continues = continues && axes.back().strides[i] == axis.strides[i] * axis.size;
    }
    if (continues) {
      axis.size *= axes.back().size;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  return axes;
}

LoopNest::LoopNest(DimSpan shape, std::span<const Operand> operands, bool transposing)
    : operand_count_(operands.size()), elements_(element_count(shape)) {
  if (elements_ == 0) return;
  outer_ = merged_axes(shape, operands);
  const auto take_innermost = [&](Axis fallback) {
    if (outer_.empty()) return fallback;
    const Axis axis = outer_.back();
    outer_.pop_back();
    return axis;
  };
  const Axis columns = take_innermost({.strides = {1, 1, 1, 1}});
  transposing = transposing && std::abs(columns.strides[1]) > 1;
  if (transposing) {
    const auto fastest = std::ranges::find(outer_, 1, [](const Axis& a) { return a.strides[1]; });
    transposing = fastest != outer_.end();
    if (transposing) std::rotate(fastest, fastest + 1, outer_.end());
  }
  const Axis rows = take_innermost({});

  pattern_.rows = rows.size;
  pattern_.columns = columns.size;
  for (size_t i = 0; i < operand_count_; ++i) {
    pattern_.operands[i] = {nullptr, rows.strides[i], columns.strides[i]};
    element_sizes_[i] = static_cast<ptrdiff_t>(operands[i].element_size);
  }
  const int64_t widest =
      transposing ? std::max(kTransposedColumns, round_up(kBlockElements / rows.size, kRowGranule))
                  : kBlockElements;
  block_columns_ = std::min(columns.size, widest);
  block_rows_ = ceil_div(kBlockElements, block_columns_);
  if (transposing) block_rows_ = round_up(block_rows_, kRowGranule);
  tasks_ = ceil_div(rows.size, block_rows_) * ceil_div(columns.size, block_columns_);
  for (const Axis& axis : outer_) tasks_ *= axis.size;
}

Plane LoopNest::plane_at(const Pointers& data, int64_t task) const {
  const auto take = [&](int64_t count) {
    const int64_t index = task % count;
    task /= count;
    return index;
  };
  const int64_t column = take(ceil_div(pattern_.columns, block_columns_)) * block_columns_;
  const int64_t row = take(ceil_div(pattern_.rows, block_rows_)) * block_rows_;
  std::array<ptrdiff_t, kMostOperands> offsets{};
  for (size_t axis = outer_.size(); axis-- > 0;) {
    const int64_t index = take(outer_[axis].size);
    for (size_t i = 0; i < operand_count_; ++i) offsets[i] += index * outer_[axis].strides[i];
  }
  Plane plane = pattern_;
  plane.rows = std::min(block_rows_, pattern_.rows - row);
  plane.columns = std::min(block_columns_, pattern_.columns - column);
  for (size_t i = 0; i < operand_count_; ++i) {
    Plane::Operand& operand = plane.operands[i];
    const ptrdiff_t offset = offsets[i] + row * operand.row_stride + column * operand.column_stride;
    operand.data = data[i] + offset * element_sizes_[i];
  }
  return plane;
}

}  // namespace rush::kernels
