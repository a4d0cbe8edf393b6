#pragma once

#include <string>
#include <utility>

#include "ops/views.h"

namespace rush::ops {

// Rearranges axes by name, where the rank need not be known: from ".iij" to "(j.)()i".
//
// Each letter is an axis, and kEllipsis stands for all others. A letter that `from` repeats takes
// the diagonal. `to` names each once; what it puts in parentheses becomes one axis, which copies
// only where the strides forbid a view.
struct Rearrange final : ViewOp {
  static constexpr char kEllipsis = '.';

  Rearrange(std::string before, std::string after)
      : from(std::move(before)), to(std::move(after)) {}
  std::vector<Dims> infer(const Inputs& inputs) const override;
  void plan(StepBuilder& builder) const override;

  std::string from;
  std::string to;
};

}  // namespace rush::ops
