#pragma once

// The code of an exported program: calls of operators on numbered registers.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/torch/aten/operator.h"

namespace rush::torch::exported {

// Holds a tensor, a number or None. Registers are numbered across the whole program, so a nested
// block can read those around it, and each has one writer.
using Register = size_t;

struct Operand {
  enum class Kind : uint8_t { kConstant, kRegister, kWeight, kList };

  static Operand of(IValue constant) { return {.constant = std::move(constant)}; }
  static Operand in(Register place) { return {.kind = Kind::kRegister, .index = place}; }
  static Operand list(std::vector<Operand> items) {
    return {.kind = Kind::kList, .items = std::move(items)};
  }

  Kind kind = Kind::kConstant;
  size_t index = 0;  // of the register or the weight
  IValue constant;   // never a tensor or a list, which threads could not share
  std::vector<Operand> items;
};

struct Step;

struct Block {
  std::vector<Register> parameters;
  std::vector<Step> steps;
  std::vector<Operand> results;
  std::vector<Register> released;  // once the results are read
};

struct Step {
  enum class Kind : uint8_t {
    kCall,
    // Runs the first block if its argument is true, and otherwise the second.
    kBranch,
    // Its argument lists the first values of what the blocks, a condition and a body, are given.
    kWhile,
    // Its arguments list the first values of what is carried, and the tensors whose rows follow
    // those as the block's parameters. What the block gives beyond the carried is stacked.
    kScan,
  };

  Kind kind = Kind::kCall;
  std::optional<Operator> op;
  std::vector<Operand> arguments;
  std::vector<std::string> keywords;  // the names of the last arguments
  std::vector<Block> blocks;
  // One for each leaf of what it gives, or none if that is ignored.
  std::vector<Register> results;
  std::vector<Register> released;
  Origin origin;
};

// Appends steps to a block.
struct BlockWriter {
  Register add_register() const { return register_count++; }
  // These give the step's one result.
  Operand call(std::string_view name, std::vector<Operand> arguments, const Origin& origin) const;
  // Python's, but an int to an exponent that is not small and constant gives a float.
  Operand power(const Operand& base, const Operand& exponent, const Origin& origin) const;
  Operand choose(Operand condition, Operand yes, Operand no, const Origin& origin) const;

  Block& block;
  size_t& register_count;
};

// Fills in `released`, here and in the blocks within, so that each register is emptied after its
// last use.
void release_after_last_use(Block& block);

}  // namespace rush::torch::exported
