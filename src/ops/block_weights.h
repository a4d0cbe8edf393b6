#pragma once

// Constant weights that stay quantised in memory, for operators whose activations are floats.

#include <memory>
#include <optional>

#include "kernels/block_kernels.h"
#include "ops/op.h"
#include "ops/packable.h"

namespace rush::ops {

// A quantised matrix as a file has it, with a row for each channel.
struct BlockSource {
  Tensor codes;
  // With a column for each block. An axis of size 1 stands for all.
  Tensor scales;
  std::optional<Tensor> zero_points;
  int64_t depth;
  int64_t block;
  // Unless 0, the codes are uint8 that are filled with codes of this many bits, and so are zero
  // points of that type. Without zero points, the middle code then stands for 0.
  int packed_bits = 0;

  // Whether its types and shapes are valid, and are ones that the kernels take.
  bool is_packable() const;
};

// The part of an operator that holds such weights. The node's input kWeights is the source's codes,
// until they are packed.
class BlockWeights : public Packable {
 public:
  std::shared_ptr<PackedForm> prepare_packing(const Tensor& codes) final;
  void pack(const Tensor& codes, PackedForm& form) const final;
  void adopt(std::shared_ptr<const PackedForm> form) final;

 protected:
  // The source must be packable.
  explicit BlockWeights(const BlockSource& source);

  const kernels::BlockLayout& layout() const;
  // Where the packed form is. Folding and recording plan before the weights are packed.
  Address packed_weights(StepBuilder& builder) const;

 private:
  struct Form;

  std::shared_ptr<const Form> form_;
};

}  // namespace rush::ops
