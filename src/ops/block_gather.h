#pragma once

#include "ops/block_weights.h"

namespace rush::ops {

// The rows of a BlockSource that indices choose, as real numbers. Inputs: the indices, the codes.
class BlockGather final : public Op, public BlockWeights {
 public:
  // What becomes of an index that is not a row's number.
  enum class Outside : uint8_t {
    kRefused,
    kRefusedUnlessFromEnd,
    kZeros,  // unless it counts from the end
  };

  BlockGather(const BlockSource& source, Outside outside, DType result)
      : BlockWeights(source), outside_(outside), result_(result) {}

  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override {
    return input == kWeights ? Use::kPlanning : Use::kElements;
  }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

 private:
  Outside outside_;
  DType result_;
};

}  // namespace rush::ops
