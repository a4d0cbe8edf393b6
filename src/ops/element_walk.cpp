#include "ops/element_walk.h"

#include <algorithm>

namespace rush::ops {
namespace {

using kernels::LoopNest;
using kernels::Plane;

constexpr size_t kLargestElement = 16;
// Rows shorter than this share a strip.
constexpr int64_t kShortRow = 32;

struct BlockSize {
  int64_t rows;
  int64_t columns;
};

template <size_t Size>
void copy_block(const Plane::Operand& from, const Plane::Operand& to, BlockSize block) {
  constexpr auto kSize = static_cast<ptrdiff_t>(Size);
  const ptrdiff_t from_step = from.column_stride * kSize;
  const ptrdiff_t to_step = to.column_stride * kSize;
  for (int64_t row = 0; row < block.rows; ++row) {
    const auto* source = static_cast<const std::byte*>(from.data) + row * from.row_stride * kSize;
    auto* target = static_cast<std::byte*>(to.data) + row * to.row_stride * kSize;
    for (int64_t i = 0; i < block.columns; ++i) {
      std::memcpy(target + i * to_step, source + i * from_step, Size);
    }
  }
}

// Shows blocks of one operand as consecutive elements, through a buffer where they are not.
class Stage {
 public:
  void open(const Plane::Operand& operand, size_t element_size, BlockSize largest) {
    whole_ = operand;
    size_ = static_cast<ptrdiff_t>(element_size);
    direct_ = (operand.column_stride == 1 || largest.columns == 1) &&
              (largest.rows == 1 || operand.row_stride == largest.columns);
  }

  void* read(int64_t row, int64_t column, BlockSize block) {
    const Plane::Operand source = at(row, column);
    if (direct_) return source.data;
    // What is broadcast is gathered only once.
    if (source.data != held_ || block.rows * block.columns > held_count_) {
      copy(source, {buffer_, static_cast<ptrdiff_t>(block.columns), 1}, block);
      held_ = source.data;
      held_count_ = block.rows * block.columns;
    }
    return buffer_;
  }

  void* begin_writing(int64_t row, int64_t column) {
    return direct_ ? at(row, column).data : buffer_;
  }

  void end_writing(int64_t row, int64_t column, BlockSize block) {
    if (!direct_) copy({buffer_, static_cast<ptrdiff_t>(block.columns), 1}, at(row, column), block);
  }

 private:
  Plane::Operand at(int64_t row, int64_t column) const {
    Plane::Operand part = whole_;
    part.data = static_cast<std::byte*>(whole_.data) +
                (row * whole_.row_stride + column * whole_.column_stride) * size_;
    return part;
  }

  void copy(const Plane::Operand& from, const Plane::Operand& to, BlockSize block) const {
    if (size_ == 1) return copy_block<1>(from, to, block);
    if (size_ == 2) return copy_block<2>(from, to, block);
    if (size_ == 4) return copy_block<4>(from, to, block);
    if (size_ == 8) return copy_block<8>(from, to, block);
    copy_block<kLargestElement>(from, to, block);
  }

  Plane::Operand whole_{};
  ptrdiff_t size_ = 0;
  bool direct_ = false;
  const void* held_ = nullptr;
  int64_t held_count_ = 0;
  // Filled before it is read.
  alignas(kLargestElement) std::byte buffer_[Strip::kLongest * kLargestElement];
};

void run_strips(const Plane& plane, std::span<const size_t> sizes, const StripLoop& loop) {
  const BlockSize largest{
      plane.columns < kShortRow ? std::min(plane.rows, Strip::kLongest / plane.columns) : 1,
      std::min<int64_t>(plane.columns, Strip::kLongest)};
  Stage stages[LoopNest::kMostOperands];
  for (size_t i = 0; i < sizes.size(); ++i) stages[i].open(plane.operands[i], sizes[i], largest);
  for (int64_t row = 0; row < plane.rows; row += largest.rows) {
    for (int64_t column = 0; column < plane.columns; column += largest.columns) {
      const BlockSize block{std::min(largest.rows, plane.rows - row),
                            std::min(largest.columns, plane.columns - column)};
      Strip strip{{stages[0].begin_writing(row, column)},
                  static_cast<int>(block.rows * block.columns)};
      for (size_t i = 1; i < sizes.size(); ++i) {
        strip.operands[i] = stages[i].read(row, column, block);
      }
      loop(strip);
      stages[0].end_writing(row, column, block);
    }
  }
}

}  // namespace

View elementwise_output(StepBuilder& builder) {
  const Dims& shape = builder.output_type(0).shape;
  size_t leader = 0;
  for (size_t i = builder.count(); i-- > 0;) {
    if (builder.find(i)->count() >= builder.find(leader)->count()) leader = i;
  }
  return builder.output(0, builder.input(leader).broadcast_to(shape).walking_layout(), {0, 1, 2});
}

Operands walk_together(StepBuilder& builder, const View& output, std::span<const View> inputs) {
  const Layout layout = output.walking_layout();
  Operands operands{output};
  for (const View& input : inputs) {
    View view = input.broadcast_to(output.shape);
    const bool repeats = layout.packed_axes > 0 &&
                         view.strides[layout.order[output.rank() - layout.packed_axes]] == 0;
    if (!repeats && !view.fits(layout)) {
      Dims padded(output.rank() - input.rank(), 1);
      padded.insert(padded.end(), input.shape.begin(), input.shape.end());
      view = builder.copied(input.broadcast_to(padded), layout).broadcast_to(output.shape);
    }
    operands.push_back(std::move(view));
  }
  return operands;
}

void emit_loop(StepBuilder& builder, Operands operands, StripLoop loop) {
  std::array<size_t, LoopNest::kMostOperands> sizes{};
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i > 0) operands[i] = operands[i].broadcast_to(operands[0].shape);
    sizes[i] = dtype_size(operands[i].dtype);
  }
  emit_walk(builder, "scalar", operands,
            [sizes, count = operands.size(), loop = std::move(loop)](const Plane& plane) {
              run_strips(plane, std::span(sizes).first(count), loop);
            });
}

}  // namespace rush::ops
