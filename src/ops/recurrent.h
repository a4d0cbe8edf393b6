#pragma once

#include "kernels/recurrence.h"
#include "ops/op.h"

namespace rush::ops {

// One direction of an RNN, GRU or LSTM. Its first input is the sequence's share of the gates, with
// their biases: [steps, batch, gates * hidden]. kernels::Recurrence describes the others.
//
// Outputs: every state [steps, 1, batch, hidden], the last one [1, batch, hidden], and for an LSTM
// the last memory. Directions are joined along the axis of size 1.
struct Recurrent final : Op {
  // These come from PackMatrices.
  static constexpr size_t kWeights = 1;
  static constexpr size_t kCandidateWeights = 2;
  // These are optional, and have a leading axis of size 1.
  static constexpr size_t kCandidateBias = 3;
  static constexpr size_t kPeepholes = 4;
  static constexpr size_t kState = 5;
  static constexpr size_t kMemory = 6;

  static constexpr size_t kLengths = 7;      // optional
  static constexpr size_t kWeightShape = 8;  // [1, gates * hidden, hidden]

  explicit Recurrent(const kernels::Cell& unit) : cell(unit) {}
  size_t output_count() const { return cell.kind == kernels::Cell::Kind::kLstm ? 3 : 2; }

  DType result_dtype(std::span<const DType> inputs) const override;
  Use use_of(size_t input) const override {
    return input == kWeightShape ? Use::kPlanning : Use::kElements;
  }
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  kernels::Cell cell;
};

}  // namespace rush::ops
