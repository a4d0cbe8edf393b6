#pragma once

// Operators on values that may be none.

#include "ops/dynamic.h"

namespace rush::ops {

// No inputs.
struct EmptyOptional final : Dynamic {
  explicit EmptyOptional(const ValueType& content_type) : content(content_type) {}
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

  ValueType content;
};

struct MakeOptional final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override { return {call.inputs[0]}; }
};

// Gives a bool scalar.
struct HasContent final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;
};

// Fails for an empty one.
struct OptionalContent final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;
};

}  // namespace rush::ops
