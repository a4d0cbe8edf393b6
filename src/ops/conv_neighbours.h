#pragma once

// A 3x3 convolution with what comes before or after it, where Winograd's method does that in
// passing: see kernels::WinogradNeighbours. The nodes, with packed weights, are the fused one's
// block.

#include "kernels/winograd_grid.h"
#include "ops/conv.h"
#include "ops/pool.h"
#include "ops/resizing.h"

namespace rush::ops {

// Convolves a resized picture, which may first be joined to another along the channels. Inputs: the
// resizing's, and then those below.
class ResizedConv final : public Op {
 public:
  static constexpr size_t kJoined = 5;
  static constexpr size_t kBias = 6;
  static constexpr size_t kResidual = 7;
  enum class Order : uint8_t { kResizedFirst, kResizedLast };

  ResizedConv(const Cpu& cpu, const Resizing& resizing, Order order, const Conv& conv)
      : cpu_(cpu), resizing_(resizing), order_(order), conv_(conv) {}

  Use use_of(size_t input) const override {
    return input < kJoined ? resizing_.use_of(input) : Use::kElements;
  }
  bool applies(const Inputs& inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

 private:
  Dims joined_shape(const Inputs& inputs) const;
  kernels::WinogradNeighbours::Resized resized_part(const Inputs& inputs) const;

  const Cpu& cpu_;
  const Resizing& resizing_;
  Order order_;
  const Conv& conv_;
};

// Inputs: the convolution's. Outputs: its result, and the pool's.
class PooledConv final : public Op {
 public:
  // Whether it takes the largest of each two by two pixels.
  static bool halves(const Pool& pool);

  PooledConv(const Cpu& cpu, const Conv& conv, const Pool& pool)
      : cpu_(cpu), conv_(conv), pool_(pool) {}

  bool applies(const Inputs& inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

 private:
  const Cpu& cpu_;
  const Conv& conv_;
  const Pool& pool_;
};

}  // namespace rush::ops
