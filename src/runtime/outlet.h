#pragma once

#include <memory>
#include <optional>

#include "runtime/growing_cache.h"

namespace rush {

// Where one of the model's outputs is to go; by default, into a new row-major tensor.
struct Outlet {
  ValuePtr bound;
  // The input that it is fed back into.
  std::optional<size_t> feeds;
  // Made by the first run that finds the output to extend that input.
  std::shared_ptr<GrowingCache> cache;
};

// Before a run in which the outlet's output is `past` with more appended along `axis`.
void begin_extending(Outlet& outlet, int64_t axis, const ValuePtr& past);
// Throws unless the tensor that is bound to this output has the type that a run gives.
void check_bound_type(std::string_view output, const Tensor& bound, const TensorType& made);

}  // namespace rush
