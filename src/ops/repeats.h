#pragma once

#include "ops/dynamic.h"

namespace rush::ops {

// Gives 0, 1, 2, ..., each as often as a list of int32 or int64 counts says, in that type.
struct RepeatPlaces final : Dynamic {
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;
};

}  // namespace rush::ops
