#pragma once

// Operators that move elements of any type without computing on them.

#include "kernels/windows.h"
#include "ops/op.h"

namespace rush::ops {

// A result that is only copied into can lie any way; new memory follows `view`.
inline Layout layout_like(const View& view) { return {memory_order(view.shape, view.strides)}; }

// The planner lets each part's producer write straight into the result, where its layout allows;
// only the other parts are copied.
struct Concat final : Op {
  explicit Concat(int64_t along) : axis(along) {}
  DType result_dtype(std::span<const DType> inputs) const override { return common_dtype(inputs); }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
};

// Inputs: the tensor, the pads (all starts, then all ends; negative ones crop), and optionally the
// filling value and the axes that the pads speak of.
struct Pad final : Op {
  static constexpr size_t kPads = 1;
  static constexpr size_t kFill = 2;
  static constexpr size_t kAxes = 3;

  explicit Pad(kernels::Border mode) : border(mode) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override {
    return input == kPads || input == kAxes ? Use::kPlanning : Use::kElements;
  }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  kernels::Border border;  // kZero stands for the filling value
};

// Inputs: the tensor, and how often to repeat each axis.
struct Tile final : Op {
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Trades the channels of [batch, channels, height, width] for square blocks of pixels, or back.
struct PixelShuffle final : Op {
  enum class Direction : uint8_t { kToSpace, kToDepth };
  // How a deep tensor's channel index is made up; PyTorch's has the block innermost.
  enum class Order : uint8_t { kChannelThenBlock, kBlockThenChannel };

  PixelShuffle(Direction way, Order packing, int64_t side)
      : direction(way), order(packing), block(side) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  Direction direction;
  Order order;
  int64_t block;
};

}  // namespace rush::ops
