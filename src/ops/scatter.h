#pragma once

// Operators that copy a tensor, and write updates at the places that indices choose. They work in
// place where the tensor has no later reader. Updates to one place take effect in their order.

#include "ops/indices.h"

namespace rush::ops {

// Inputs: the tensor, int32 or int64 indices, and the updates.
struct Scattering : Op {
  // What becomes of an element and its updates. A mean of integers rounds down.
  enum class Reduction : uint8_t { kReplace, kAdd, kMultiply, kMax, kMin, kMean };

  explicit Scattering(Reduction combination) : reduction(combination) {}
  DType result_dtype(std::span<const DType> inputs) const final;

  Reduction reduction;
};

// One element for each index, as in torch.scatter.
struct ScatterElements final : Scattering {
  explicit ScatterElements(int64_t along, Reduction combination = Reduction::kReplace,
                           Negatives meaning = Negatives::kFromEnd)
      : Scattering(combination), axis(along), negatives(meaning) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
  Negatives negatives;
};

// One slice for each tuple along the indices' last axis.
struct ScatterND final : Scattering {
  explicit ScatterND(Reduction combination = Reduction::kReplace) : Scattering(combination) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;
};

// Writes a stretch of each sequence in a cache. Inputs: the cache [batch, ...], optionally where
// each sequence's stretch starts along `axis`, and the updates.
struct CacheUpdate final : Op {
  CacheUpdate(int64_t along, bool wraps) : axis(along), circular(wraps) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  int64_t axis;
  bool circular;
};

}  // namespace rush::ops
