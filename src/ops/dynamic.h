#pragma once

// Operators that no plan can hold: the sizes of their results depend on data, or the results are
// sequences, optionals, new strings or random numbers. They run between plans, and may allocate.

#include <span>
#include <vector>

#include "base/value.h"
#include "ops/op.h"

namespace rush::ops {

// One run of one node. An input is a Tensor, a List of tensors, or none for an empty optional.
struct Invocation {
  // Null for an absent one. They are never written, and a result may share their memory.
  std::span<const ValuePtr> inputs;
  const Cpu& cpu;
  const Team& team;  // without scratch memory
  // Random numbers follow from these: the model's seed, which differs from load to load unless it
  // is given, and how often this node has run in this session.
  uint64_t seed = 0;
  uint64_t repetition = 0;

  bool has(size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }
  // As it lies. Throws for an empty optional.
  const Tensor& tensor(size_t index) const;
  // Row-major without gaps, copied only if it is not.
  Tensor dense(size_t index) const;
  const std::vector<ValuePtr>& sequence(size_t index) const;
};

class Dynamic : public Operation {
 public:
  // One for each output; an absent input has the type kUnknown. Throws, at load, for types that
  // are invalid or unsupported.
  virtual std::vector<ValueType> result_types(std::span<const ValueType> inputs) const = 0;
  // A resulting tensor of strings must keep its own text alive, as Tensor::of and clone see to.
  virtual std::vector<ValuePtr> run(const Invocation& call) const = 0;
};

}  // namespace rush::ops
