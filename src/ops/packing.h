#pragma once

// Small unsigned codes, a byte each, to and from a stream of bits along one axis.

#include "ops/op.h"

namespace rush::ops {

// Each `group` codes are the digits of one number in base `radix`, which takes as few bits as it
// can. Digits and bits go from the least significant on, and each row starts a new word.
struct CodePacking {
  int64_t radix;
  int64_t group = 1;
  int64_t axis = -1;
};

// A code that is too large is taken modulo the radix.
struct Pack final : Op {
  Pack(const CodePacking& how, DType word_type) : packing(how), word(word_type) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  CodePacking packing;
  DType word;  // uint8 or uint32
};

// Inputs: the words, and the number of codes in a row.
struct Unpack final : Op {
  explicit Unpack(const CodePacking& how) : packing(how) {}
  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override { return input == 0 ? Use::kElements : Use::kPlanning; }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  CodePacking packing;
};

}  // namespace rush::ops
