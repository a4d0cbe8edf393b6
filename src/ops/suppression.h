#pragma once

#include "ops/dynamic.h"

namespace rush::ops {

// Takes each class's boxes by falling score, and keeps those that overlap no kept one too much.
// Inputs: boxes [batch, count, 4], scores [batch, classes, count], and optionally the most boxes to
// keep of a class, the intersection over union that is allowed, and the score that must be beaten.
// Output: [kept, 3], as batch, class and box.
struct NonMaxSuppression final : Dynamic {
  enum class Format : uint8_t { kCorners, kCentreAndSize };

  explicit NonMaxSuppression(Format box_format) : format(box_format) {}
  std::vector<ValueType> result_types(std::span<const ValueType> inputs) const override;
  std::vector<ValuePtr> run(const Invocation& call) const override;

  Format format;
};

}  // namespace rush::ops
