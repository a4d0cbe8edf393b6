#pragma once

// Operators that draw random numbers: new ones each time that they run. A seed gives the same
// numbers on every platform and for any number of threads.

#include <optional>

#include "ops/dynamic.h"

namespace rush::ops {

struct Seed {
  std::optional<uint64_t> own;
  // Without a seed of its own a node uses the model's, and this tells it from the other nodes.
  uint64_t stream = 0;
};

// Input: the result's shape.
struct Noise final : Dynamic {
  enum class Distribution : uint8_t {
    kUniform,
    kNormal
  };  // over [0, 1); of mean 0 and deviation 1

  Noise(Distribution kind, DType type, double shift_by, double scale_by, const Seed& source)
      : distribution(kind), dtype(type), shift(shift_by), scale(scale_by), seed(source) {}
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

  Distribution distribution;
  DType dtype;  // float32 or float64
  double shift;
  double scale;
  Seed seed;
};

// Inputs: the result's shape, and the float64 share of its elements that are false.
struct DropoutMask final : Dynamic {
  explicit DropoutMask(const Seed& source) : seed(source) {}
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

  Seed seed;
};

// From float64 [rows, classes] of unnormalised log-probabilities, gives int64 [rows, samples].
struct Multinomial final : Dynamic {
  Multinomial(int64_t count, const Seed& source) : samples(count), seed(source) {}
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

  int64_t samples;
  Seed seed;
};

}  // namespace rush::ops
