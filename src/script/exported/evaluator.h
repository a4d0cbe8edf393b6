#pragma once

#include <span>
#include <vector>

#include "formats/torch/exported/block.h"

namespace rush::script::exported {

using torch::IValue;
using torch::exported::Block;
using torch::exported::Operand;
using torch::exported::Register;
using torch::exported::Step;

// Walks a program's steps for one call.
class Evaluator {
 public:
  Evaluator(torch::Recorder& recorder, std::span<const IValue> weights, size_t register_count)
      : recorder_(recorder), weights_(weights), registers_(register_count) {}

  void assign(std::span<const Register> places, std::vector<IValue> values);
  // Its parameters must have been assigned.
  std::vector<IValue> run(const Block& block);

 private:
  IValue read(const Operand& operand) const;
  std::vector<IValue> read(std::span<const Operand> operands) const;
  void release(std::span<const Register> places);
  std::vector<IValue> run(const Block& block, std::vector<IValue> arguments);

  std::vector<IValue> perform(const Step& step);
  std::vector<IValue> call(const Step& step);
  std::vector<IValue> repeat(const Step& step);
  std::vector<IValue> scan(const Step& step);
  bool is_true(const Step& step, const IValue& condition);
  int64_t count_rows(const Step& step, const std::vector<IValue>& tensors);
  // What `body` records, and any Error from it, is the step's.
  template <class Body>
  auto at_step(const Step& step, const Body& body);

  torch::Recorder& recorder_;
  std::span<const IValue> weights_;
  std::vector<IValue> registers_;
};

}  // namespace rush::script::exported
